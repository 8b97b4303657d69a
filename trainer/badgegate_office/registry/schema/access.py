"""What release 0.2.0 changes in the tables that decide access.

A *position* is a row of `history`. A *stamp* is the position of the change that last wrote something, and is one past
the last row until that change has been published. Position 0 stands for all that came before.
"""

_NOW = "CAST(strftime('%s', 'now') AS INTEGER)"

STATEMENTS = [
    # `reach` is the position up to which that bundle has every change. It is lower for another copy's bundles.
    "CREATE TABLE history (position INTEGER PRIMARY KEY, id INTEGER NOT NULL UNIQUE, reach INTEGER NOT NULL)",
    "INSERT INTO history SELECT 0, sequence, 0 FROM site",
    # The applied policy is the first. There are more only while a person has yet to choose between them.
    "CREATE TABLE policies (number INTEGER PRIMARY KEY, text TEXT NOT NULL, in_force INTEGER NOT NULL)",
    "CREATE TABLE differences (number INTEGER PRIMARY KEY, holder INTEGER, words TEXT NOT NULL)",
    "CREATE TABLE reports_seen (digest BLOB NOT NULL UNIQUE)",
    #
    "ALTER TABLE holders RENAME COLUMN died TO restricted_at",
    "UPDATE holders SET restricted_at = restricted_at > (SELECT coalesce(min(confirmed), restricted_at) FROM doors)",
    "ALTER TABLE holders ADD COLUMN stamp INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE holders ADD COLUMN pin_stamp INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE holders ADD COLUMN exact INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE holders ADD COLUMN revoked_at INTEGER NOT NULL DEFAULT 0",
    f"UPDATE holders SET exact = 1, revoked_at = {_NOW} WHERE revoked",
    # Whether doors are given `groups`, in place of those on the card.
    "ALTER TABLE holders ADD COLUMN own_groups INTEGER NOT NULL DEFAULT 0",
    """UPDATE holders SET own_groups = 1
       WHERE groups != (SELECT groups FROM cards WHERE holder = number AND cards.issued = holders.issued)""",
    "UPDATE holders SET leaves = NULL WHERE leaves = 4294967295",
    # A revocation under a clock past the year 2106 left a cut-off that no bundle can carry.
    "UPDATE holders SET cutoff = coalesce(issued, 0) + 1 WHERE cutoff > 4278190080",
    "ALTER TABLE cards ADD COLUMN made INTEGER NOT NULL DEFAULT 0",
    "UPDATE cards SET made = issued",
    "ALTER TABLE portraits RENAME COLUMN likeness TO fingerprint",
    "ALTER TABLE groups ADD COLUMN since INTEGER NOT NULL DEFAULT 0",
    "UPDATE generations SET since = since > (SELECT coalesce(min(confirmed), since) FROM doors)",
    #
    "ALTER TABLE doors RENAME COLUMN written TO removal",
    "ALTER TABLE doors ADD COLUMN stamp INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE doors ADD COLUMN created INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE doors ADD COLUMN follows_sequence INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE doors ADD COLUMN inherited_policy BLOB",
    "ALTER TABLE doors ADD COLUMN unknown BLOB NOT NULL DEFAULT x''",
    "ALTER TABLE doors ADD COLUMN faults TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE doors ADD COLUMN version TEXT",
    "ALTER TABLE doors ADD COLUMN logged REAL",
    "UPDATE doors SET sequence = 0, changed = 1, confirmed = 0, digest = NULL, removal = 0, version = '0.1.0'",
    "UPDATE doors SET logged = heard",
    #
    "ALTER TABLE site RENAME COLUMN sequence TO last_change",
    # Sequence numbers followed the clock, so a wrong one may have left this far ahead.
    f"""UPDATE site SET last_change = (SELECT coalesce(max(time), last_change)
        FROM (SELECT last_change AS time UNION SELECT issued FROM cards UNION SELECT created FROM generations)
        WHERE time < {_NOW} + 86400)""",
    "ALTER TABLE site ADD COLUMN forked_at INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE site ADD COLUMN unaware INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE site ADD COLUMN policy_stamp INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE site ADD COLUMN lockdown_stamp INTEGER NOT NULL DEFAULT 0",
    # How many changes have been stored since the bundles were last written.
    "ALTER TABLE site ADD COLUMN unpublished INTEGER NOT NULL DEFAULT 0",
]
