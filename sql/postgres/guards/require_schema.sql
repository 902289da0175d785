IF EXISTS (
  SELECT FROM pg_attribute WHERE attrelid = to_regclass('{{table}}') AND attname = '{{column}}'
) <> {{present}} THEN
  RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: {{message}}';
END IF;
