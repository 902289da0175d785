IF p_{{argument}} IS NULL THEN
  RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: {{argument}} must be an integer';
END IF;
