-- How PostgreSQL spells times.

-- name: now()
now()

-- name: beginning_of_time()
timestamptz '-infinity'

-- name: end_of_time()
timestamptz 'infinity'

-- name: just_before(time)
{{time}} - interval '1 microsecond'

-- name: just_after(time)
{{time}} + interval '1 microsecond'

-- name: seconds_before(time, seconds)
-- Seconds, unlike days, mean the same in every time zone.
{{time}} - make_interval(secs => {{seconds}})

-- name: last_cutoff_that_keeps(time)
-- The latest cut-off at which `airflow db clean` keeps a row of that time.
{{time}}

-- name: iso_text(time)
to_char({{time}} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')

-- name: before_deadline(column)
-- The server has a statement timeout of its own.
TRUE

-- name: clock()
statement_timestamp()

-- name: literal_text(time)
-- Text that the engine takes back as the same time.
to_char({{time}} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US+00:00')

-- name: as_key(time)
{{time}}

-- name: typed(time)
-- A time that a client has bound as text.
CAST({{time}} AS timestamptz)

-- name: bindable(time)
-- Such text, for a session in UTC.
CAST({{time}} AS text)

-- name: no_time()
-- A NULL that has the type of a time.
NULLIF({{end_of_time()}}, {{end_of_time()}})
