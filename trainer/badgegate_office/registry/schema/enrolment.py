"""What first days, routine changes of card and rosters add to the tables."""

STATEMENTS = [
    "ALTER TABLE cards ADD COLUMN first_day TEXT",
    "ALTER TABLE holders ADD COLUMN host TEXT NOT NULL DEFAULT ''",
    # After a routine change, the cards before `successor` work until that is first used, or until `handover_ends`.
    "ALTER TABLE holders ADD COLUMN successor INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE holders ADD COLUMN handover_ends INTEGER NOT NULL DEFAULT 0",
    "CREATE INDEX handovers ON holders (number) WHERE successor",
    # What a roster said of each holder when it was last run, as JSON.
    "CREATE TABLE roster_rows (holder INTEGER PRIMARY KEY, said BLOB NOT NULL)",
    "CREATE TABLE roster_columns (heading TEXT PRIMARY KEY, field TEXT NOT NULL)",
]
