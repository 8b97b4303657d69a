"""What release 0.2.0 changes in the tables that decide access."""

STATEMENTS = [
    "ALTER TABLE holders RENAME COLUMN died TO restricted_at",
    "ALTER TABLE portraits RENAME COLUMN likeness TO fingerprint",
]
