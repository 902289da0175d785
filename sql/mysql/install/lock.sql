-- Lock names are server-wide. The answer is 0, not an error, when the wait runs out.
SELECT GET_LOCK(LEFT(CONCAT('asset_link:', DATABASE()), 64), 60) AS locked
