IF p_{{argument}} IS NULL THEN
  RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: {{argument}} must be true or false';
END IF;
