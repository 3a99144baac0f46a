"""What release 1 is made to write, and what it is asked. The tests do not need it."""
