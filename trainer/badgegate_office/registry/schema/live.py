"""What a live site adds to the tables."""

STATEMENTS = [
    "ALTER TABLE broker ADD COLUMN built_in INTEGER NOT NULL DEFAULT 0",
    # The kind of alarm that an event raised. Unlike `unacknowledged`, it stays.
    "ALTER TABLE events ADD COLUMN alarm TEXT",
    "UPDATE events SET alarm = kind WHERE unacknowledged",
    "DROP INDEX open_alarms",
    "CREATE INDEX open_alarms ON events (door, alarm, time, clock_trusted, unacknowledged) WHERE unacknowledged",
    # Each holder's last passage through an entry or an exit. `counted` is their tick in a roll call.
    """CREATE TABLE presence (holder INTEGER PRIMARY KEY, door TEXT NOT NULL, time REAL NOT NULL,
       inside INTEGER NOT NULL, counted INTEGER NOT NULL DEFAULT 0)""",
    # Two entries with no exit between them, which raise an alarm once every exit has reported that far.
    """CREATE TABLE reentries (holder INTEGER PRIMARY KEY, door TEXT NOT NULL, first REAL NOT NULL,
       second REAL NOT NULL)""",
    # Every event up to `position` has been dealt with. While that is NULL, nothing is sent.
    """CREATE TABLE destinations (number INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, address TEXT NOT NULL,
       secret TEXT NOT NULL, position INTEGER, failure TEXT NOT NULL DEFAULT '')""",
]
