"""What checking a portrait's colour adds to the tables."""

STATEMENTS = [
    # Whether the card was signed with its portrait in grey. The stored portrait keeps its colour either way.
    "ALTER TABLE cards ADD COLUMN grey INTEGER NOT NULL DEFAULT 0",
]
