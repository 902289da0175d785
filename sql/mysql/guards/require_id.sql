IF p_{{argument}} IS NULL THEN
  SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: {{argument}} must be an integer';
END IF;
