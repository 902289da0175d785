-- Stands for "no limit" where a fragment takes an id as one.
9223372036854775807
