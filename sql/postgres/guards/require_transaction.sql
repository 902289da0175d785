-- For the rules that ask what other runs have consumed. A CALL is always in a transaction.
-- An older snapshot would miss the links of the caller that held the Dag before us.
IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
  RAISE SQLSTATE 'AL005' USING MESSAGE = 'AL005: the {{rule}} rule needs a READ COMMITTED transaction';
END IF;
