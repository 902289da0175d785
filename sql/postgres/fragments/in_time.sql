-- The server has a statement timeout of its own.
TRUE
