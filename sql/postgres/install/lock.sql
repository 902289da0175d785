-- A transaction's lock, since a session's would be left on a PgBouncer backend. The key is "assetlnk".
SET LOCAL lock_timeout = '60s';
SELECT pg_advisory_xact_lock(7022083123582889579)
