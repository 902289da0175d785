-- Used with ORDER BY on the column, which = would make redundant. Only the index on event_id gives
-- that order. A plan made while the table was tiny would otherwise scan its primary key for each event.
{{column}} BETWEEN {{event_id}} AND {{event_id}}
