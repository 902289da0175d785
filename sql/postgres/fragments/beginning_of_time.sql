timestamptz '-infinity'
