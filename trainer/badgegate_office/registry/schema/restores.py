"""What keeps a restored site's new groups off its cards."""

STATEMENTS = [
    # Cards carry a group's bit only once every door has this position. It is 0 unless the site had been forked.
    "ALTER TABLE groups ADD COLUMN stamp INTEGER NOT NULL DEFAULT 0",
]
