-- The least TIMESTAMP. In strict mode, comparing the column with anything earlier fails an INSERT.
TIMESTAMP '1970-01-01 00:00:01.000000'
