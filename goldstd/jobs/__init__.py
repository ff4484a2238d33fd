"""Job rows, their progress, and queueing them again."""
