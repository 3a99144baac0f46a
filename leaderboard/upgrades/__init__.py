"""The only code of this app that knows an earlier format of a board. It upgrades each board once.

Format 1 kept each player's results as a timeline, and had no index of tags or of a name's later words. A
board of format 2 may still have such timelines and lack those indexes, and is otherwise the same as today's.
"""
