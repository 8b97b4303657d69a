"""What release 0.2.0 changes in the tables that record what has happened."""

STATEMENTS = [
    "ALTER TABLE events ADD COLUMN code TEXT",
    # When the office stored an event whose door did not trust its clock. The event's age is counted from then.
    "ALTER TABLE events ADD COLUMN arrived INTEGER",
    "UPDATE events SET arrived = CAST(strftime('%s', 'now') AS INTEGER) WHERE NOT clock_trusted",
    # This is 1 for an alarm until someone acknowledges it.
    "ALTER TABLE events ADD COLUMN unacknowledged INTEGER NOT NULL DEFAULT 0",
    "UPDATE events SET unacknowledged = 1 WHERE kind IN ('forced-open', 'held-open', 'tamper')",
    "CREATE INDEX open_alarms ON events (door, kind, time, clock_trusted, unacknowledged) WHERE unacknowledged",
    "DROP INDEX events_by_holder",
    "CREATE INDEX events_by_holder ON events (holder, time) WHERE holder IS NOT NULL",
    "CREATE INDEX events_by_door ON events (door COLLATE NOCASE, time)",
    "CREATE INDEX refusals_by_time ON events (time) WHERE kind = 'refused'",
    "CREATE INDEX refusals_by_door ON events (door COLLATE NOCASE, time) WHERE kind = 'refused'",
    # Each row is an unbroken run of the event numbers that have ever been stored, whether or not purged since.
    """CREATE TABLE spans (door TEXT NOT NULL, log TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL,
       PRIMARY KEY (door, log, first)) WITHOUT ROWID""",
    """INSERT INTO spans SELECT door, log, min(number), max(number) FROM
       (SELECT door, log, number, number - row_number() OVER (PARTITION BY door, log ORDER BY number) AS run
        FROM events) GROUP BY door, log, run""",
    # Events from before each of these times have been purged.
    "CREATE TABLE purges (horizon REAL PRIMARY KEY)",
    """CREATE TABLE audit (number INTEGER PRIMARY KEY, time REAL NOT NULL, author TEXT NOT NULL,
       action TEXT NOT NULL, holder INTEGER, detail TEXT NOT NULL)""",
    "CREATE INDEX audit_by_holder ON audit (holder) WHERE holder IS NOT NULL",
]
