"""What the console adds to the tables. Passwords, links and tokens are stored only as digests."""

STATEMENTS = [
    # A session counts only while it has the operator's present `stamp`.
    """CREATE TABLE operators (name TEXT PRIMARY KEY COLLATE NOCASE, role TEXT NOT NULL, password TEXT,
       stamp TEXT NOT NULL)""",
    # A link without a name is the first administrator's, who chooses one.
    "CREATE TABLE invitations (digest BLOB PRIMARY KEY, name TEXT NOT NULL COLLATE NOCASE, expires INTEGER NOT NULL)",
    """CREATE TABLE tokens (name TEXT PRIMARY KEY COLLATE NOCASE, role TEXT NOT NULL, digest BLOB NOT NULL UNIQUE,
       created INTEGER NOT NULL)""",
    "CREATE TABLE preferences (json BLOB NOT NULL)",
    "INSERT INTO preferences VALUES ('{}')",
    # The position of the last event that was stored. Even after a purge, no position is used twice.
    "ALTER TABLE site ADD COLUMN last_event INTEGER NOT NULL DEFAULT 0",
    "UPDATE site SET last_event = (SELECT coalesce(max(rowid), 0) FROM events)",
    # A holder's name, id and role without letter case or accents. It is NULL until the next search fills it in.
    "ALTER TABLE holders ADD COLUMN search TEXT",
    "CREATE INDEX holders_by_search ON holders (search)",
    "CREATE INDEX holders_by_groups ON holders (groups) WHERE NOT revoked",
    "CREATE INDEX leavers ON holders (leaves) WHERE leaves IS NOT NULL",
    "CREATE INDEX unrecorded ON holders (number) WHERE NOT revoked AND coalesce(issued, -1) < cutoff",
    "CREATE INDEX cards_by_expiry ON cards (expires)",
    "CREATE INDEX unprinted ON cards (expires) WHERE NOT printed",
    "CREATE INDEX cards_by_key ON cards (key)",
    "CREATE INDEX cards_by_model ON cards (model)",
]
