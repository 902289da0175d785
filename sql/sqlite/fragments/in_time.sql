-- SQLite has no statement timeout. The wrapper gives its connection this function, which fails
-- once the time is up.
asset_link_in_time()
