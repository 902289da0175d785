SELECT 'AL002' AS error_code, 'AL002: {{argument}} must be true or false' AS error_message
WHERE (:{{argument}} IN (0, 1)) IS NOT TRUE;
