"""From a request to Redis: the queue, batches and the spool."""
