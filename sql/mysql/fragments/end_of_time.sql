-- The greatest TIMESTAMP. In strict mode, comparing the column with anything later fails an INSERT.
TIMESTAMP '2038-01-19 03:14:07.999999'
