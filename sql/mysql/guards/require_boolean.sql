-- BOOLEAN is TINYINT.
IF p_{{argument}} IS NULL OR p_{{argument}} NOT IN (0, 1) THEN
  SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: {{argument}} must be true or false';
END IF;
