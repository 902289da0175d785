-- How MySQL spells times.

-- name: now()
NOW(6)

-- name: beginning_of_time()
-- The least TIMESTAMP. In strict mode, comparing the column with anything earlier fails an INSERT.
TIMESTAMP '1970-01-01 00:00:01.000000'

-- name: end_of_time()
-- The greatest TIMESTAMP. In strict mode, comparing the column with anything later fails an INSERT.
TIMESTAMP '2038-01-19 03:14:07.999999'

-- name: just_before(time)
{{time}} - INTERVAL 1 MICROSECOND

-- name: just_after(time)
{{time}} + INTERVAL 1 MICROSECOND

-- name: seconds_before(time, seconds)
{{time}} - INTERVAL {{seconds}} SECOND

-- name: last_cutoff_that_keeps(time)
-- The latest cut-off at which `airflow db clean` keeps a row of that time.
{{time}}

-- name: iso_text(time)
DATE_FORMAT({{time}}, '%Y-%m-%dT%H:%i:%s.%fZ')

-- name: before_deadline(column)
-- The server has a statement timeout of its own.
TRUE

-- name: clock()
UTC_TIMESTAMP(6)

-- name: literal_text(time)
-- Text that the engine takes back as the same time.
DATE_FORMAT({{time}}, '%Y-%m-%d %H:%i:%s.%f+00:00')

-- name: as_key(time)
{{time}}

-- name: typed(time)
-- A time that a client has bound as text.
CAST({{time}} AS DATETIME(6))

-- name: bindable(time)
-- Such text, for a session in UTC.
DATE_FORMAT({{time}}, '%Y-%m-%d %H:%i:%s.%f')

-- name: no_time()
-- A NULL that has the type of a time.
NULLIF({{end_of_time()}}, {{end_of_time()}})
