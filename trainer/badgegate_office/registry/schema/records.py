"""What release 0.2.0 changes in the tables that record what has happened."""

STATEMENTS = [
    "ALTER TABLE events ADD COLUMN code TEXT",
    """CREATE TABLE audit (number INTEGER PRIMARY KEY, time REAL NOT NULL, author TEXT NOT NULL,
       action TEXT NOT NULL, holder INTEGER, detail TEXT NOT NULL)""",
]
