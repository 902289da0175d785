-- Each step, written as its migration writes it.
SELECT routine AS name, '(' || quote(routine) || ', ' || step || ', ' || quote(sql) || ')' AS definition
FROM asset_link_statement
ORDER BY routine, step
