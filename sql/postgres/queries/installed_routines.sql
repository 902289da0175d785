-- A routine restored into a renamed schema keeps its text, but looks for its tables in the old one.
SELECT
  proname AS name,
  CASE WHEN 'search_path=' || current_setting('search_path') = ANY (proconfig) THEN prosrc ELSE '' END AS definition,
  has_function_privilege(pg_proc.oid, 'EXECUTE') AS callable
FROM pg_proc
JOIN pg_namespace ON pg_namespace.oid = pronamespace
WHERE nspname = current_schema() AND starts_with(proname, 'asset_link_')
