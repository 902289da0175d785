-- SQLite has no statement timeout. The wrapper gives its connection this function, which fails
-- once the time is up. Without a column to depend on, it would be called only once.
asset_link_in_time({{column}})
