SELECT e.id, e.timestamp
