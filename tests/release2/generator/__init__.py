"""What release 2 is made to write, and what it is asked. The tests do not need it."""
