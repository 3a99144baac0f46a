"""Bounds on what is recorded. docs/limits.md lists them for users."""

LONGEST_USER_ID = 255
IDLE_SECONDS = 30 * 60

# Of events.
LONGEST_NAME = 64
MAX_EVENT_NAMES = 1000
MAX_PROPERTIES = 30
LONGEST_PROPERTY = 500

# Of a list over a range. Days keep every value, and filters find them all.
MAX_LISTED = 100_000

# Of a table of requests, such as missing pages, and of what one of its rows names, such as links.
MAX_REQUEST_ROWS = 20_000
MAX_REQUEST_DETAILS = 500

QUERY_SECONDS = 300
QUERY_SECONDS_IN_A_REQUEST = 25  # Servers give up on a request after 30.

LONGEST_NOTE = 300
MAX_RECIPIENTS = 50  # Of a report or an alert.
