-- Asking information_schema would cost more than a small link does.
BEGIN
  DECLARE v_present BOOLEAN DEFAULT FALSE;
  DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
  SELECT COUNT({{column}}) = 0 INTO v_present FROM {{table}} WHERE FALSE;
  IF v_present <> {{present}} THEN
    SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003,
      MESSAGE_TEXT = 'AL003: {{message}}';
  END IF;
END;
