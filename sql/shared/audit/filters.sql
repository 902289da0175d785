-- Whether `time` is within the span asked for.
{{time}} >= COALESCE(:since, {{> fragments/beginning_of_time}})
AND {{time}} <= COALESCE(:until, {{> fragments/end_of_time}})
AND {{> fragments/in_time column="{{time}}"}}
