"""The tables of release 0.1.0. This file never changes, since every registry starts from it."""

STATEMENTS = [
    # `vault` holds the signing keys, under the passphrase if `locked`.
    """CREATE TABLE site (sequence INTEGER NOT NULL, root BLOB NOT NULL, vault BLOB NOT NULL,
           locked INTEGER NOT NULL, pin_salt BLOB NOT NULL, lockdown INTEGER NOT NULL)""",
    # Card keys and models. `since` is the first sequence that carries one.
    """CREATE TABLE generations (kind TEXT NOT NULL, number INTEGER NOT NULL, state TEXT NOT NULL,
           since INTEGER NOT NULL, created INTEGER NOT NULL, exposed INTEGER NOT NULL, content BLOB NOT NULL,
           PRIMARY KEY (kind, number))""",
    # `sequence` and `digest` are of the door's latest bundle, and `confirmed` of the one it is known to have.
    """CREATE TABLE doors (name TEXT PRIMARY KEY COLLATE NOCASE, id BLOB NOT NULL, secret BLOB NOT NULL,
           sequence INTEGER NOT NULL, changed INTEGER NOT NULL, confirmed INTEGER NOT NULL, heard REAL,
           digest BLOB, written INTEGER NOT NULL DEFAULT 0, config TEXT)""",
    "CREATE TABLE groups (bit INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE)",
    "INSERT INTO groups VALUES (1, 'everyone'), (2, 'visitors')",
    # `issued` names the latest card. `died` is the first sequence that carries the latest restriction.
    """CREATE TABLE holders (number INTEGER PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL DEFAULT '',
           role TEXT NOT NULL DEFAULT '', groups INTEGER NOT NULL DEFAULT 0, cutoff INTEGER NOT NULL DEFAULT 0,
           revoked INTEGER NOT NULL DEFAULT 0, suspended INTEGER NOT NULL DEFAULT 0, leaves INTEGER, pin BLOB,
           died INTEGER NOT NULL DEFAULT 0, issued INTEGER, folded_id TEXT NOT NULL UNIQUE)""",
    # `written` is 0 until the card's files are, and then a checksum of the design that they have.
    """CREATE TABLE cards (holder INTEGER NOT NULL, issued INTEGER NOT NULL, expires INTEGER NOT NULL,
           last_day TEXT NOT NULL, groups INTEGER NOT NULL, key INTEGER NOT NULL, model INTEGER NOT NULL,
           layout INTEGER NOT NULL, source BLOB, written INTEGER NOT NULL, code TEXT,
           printed INTEGER NOT NULL, PRIMARY KEY (holder, issued))""",
    "CREATE TABLE portraits (holder INTEGER PRIMARY KEY, likeness BLOB NOT NULL, jpeg BLOB NOT NULL)",
    """CREATE TABLE events (door TEXT NOT NULL, log TEXT NOT NULL, kind TEXT NOT NULL, time REAL NOT NULL,
           clock_trusted INTEGER NOT NULL, number INTEGER NOT NULL, holder INTEGER, issued INTEGER, reason TEXT,
           distance REAL, detail TEXT, UNIQUE (door, log, number))""",
    "CREATE INDEX events_by_time ON events (time)",
    "CREATE INDEX events_by_holder ON events (holder, time)",
    # At most one row.
    """CREATE TABLE broker (host TEXT NOT NULL, port INTEGER NOT NULL, files_at TEXT NOT NULL,
           certificate TEXT NOT NULL, key TEXT NOT NULL, password TEXT NOT NULL)""",
    # Of that log, `events` has all up to `through` that the door still had.
    "CREATE TABLE received (door TEXT NOT NULL, log TEXT NOT NULL, through INTEGER NOT NULL, UNIQUE (door, log))",
]
