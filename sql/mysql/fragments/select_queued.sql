-- Rolled-back deletes can make InnoDB think that the queue is empty, and then scan every Dag's rows.
SELECT /*+ INDEX(queued `PRIMARY`) */ e.id, e.timestamp
