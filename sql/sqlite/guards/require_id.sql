-- Parameters have no type. A whole REAL passes, since JavaScript binds numbers as those.
SELECT 'AL002' AS error_code, 'AL002: {{argument}} must be an integer' AS error_message
WHERE (:{{argument}} = CAST(:{{argument}} AS INTEGER)) IS NOT TRUE;
