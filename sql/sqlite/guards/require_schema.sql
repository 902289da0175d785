SELECT 'AL003' AS error_code, 'AL003: {{message}}' AS error_message
WHERE EXISTS (SELECT 1 FROM pragma_table_info('{{table}}') WHERE name = '{{column}}') <> {{present}};
