"""A version as a folder for others: making one, and opening one."""
