-- Under autocommit each lock would end with its statement. So does a savepoint, which is the only
-- sign of a transaction that a procedure can see.
BEGIN
  DECLARE EXIT HANDLER FOR 1305 -- No such savepoint.
    SIGNAL SQLSTATE 'AL005' SET MYSQL_ERRNO = 45005, MESSAGE_TEXT = 'AL005: call this inside a transaction';
  SAVEPOINT asset_link_probe;
  RELEASE SAVEPOINT asset_link_probe;
END;
