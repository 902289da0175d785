-- How SQLite spells times.

-- name: now()
strftime('%Y-%m-%d %H:%M:%f000', 'now')

-- name: beginning_of_time()
'0001-01-01 00:00:00.000000'

-- name: end_of_time()
'9999-12-31 23:59:59.999999'

-- name: just_before(time)
(
  SELECT datetime(substr(instant, 1, 19), -(substr(instant, 21) + 0 = 0) || ' seconds')
    || printf('.%06d', (substr(instant, 21) + 999999) % 1000000)
  FROM (SELECT {{time}} AS instant)
)

-- name: just_after(time)
(
  SELECT datetime(substr(instant, 1, 19), (substr(instant, 21) + 0 = 999999) || ' seconds')
    || printf('.%06d', (substr(instant, 21) + 1) % 1000000)
  FROM (SELECT {{time}} AS instant)
)

-- name: seconds_before(time, seconds)
-- Date functions round to milliseconds, so the fraction is cut off and put back.
(
  SELECT datetime(substr(previous, 1, 19), -{{seconds}} || ' seconds') || substr(previous, 20)
  FROM (SELECT {{time}} AS previous)
)

-- name: last_cutoff_that_keeps(time)
-- The latest cut-off at which `airflow db clean` keeps a row of that time.
-- Airflow compares with text that ends in a zone, so that an equal time counts as older.
{{just_before(time)}}

-- name: iso_text(time)
replace({{time}}, ' ', 'T') || 'Z'

-- name: before_deadline(column)
-- SQLite has no statement timeout. A client gives its connection this function, which fails
-- once the time is up. Without a column to depend on, it would be called only once.
asset_link_in_time({{column}})

-- name: clock()
{{times.now()}}

-- name: literal_text(time)
-- Text that the engine takes back as the same time.
{{time}}

-- name: as_key(time)
-- One of Airflow's times, to look up a row of ours by. Without the plus, its column's type would keep SQLite from using our key.
+{{time}}

-- name: typed(time)
-- A time that a client has bound as text.
{{time}}

-- name: bindable(time)
-- Such text, for a session in UTC.
{{time}}

-- name: no_time()
-- A NULL that has the type of a time.
NULLIF({{end_of_time()}}, {{end_of_time()}})
