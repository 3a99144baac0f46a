from django.dispatch import Signal

# Sent after scores are stored, with `board` (the Board), `submissions` and `when`. A single submit gives a
# list of one. Replays and banned players are left out. If `board.players_are_users`, each submission's
# `player` is a user's primary key as text. A receiver's error is logged and does not fail the submit.
score_submitted = Signal()
