DELIMITER $$
{{definition}}
DELIMITER ;
