DELIMITER $$
DROP TABLE IF EXISTS asset_link_run$$
DROP TABLE IF EXISTS asset_link_stretch$$
DELIMITER ;
