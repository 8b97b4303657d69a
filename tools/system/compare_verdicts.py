"""Fail unless two runs of `badgegate-door verify --json` agree: compare_verdicts.py EXPECTED FOUND."""

import json
import sys
from collections import Counter
from pathlib import Path

TOLERANCE = 0.03
"""As a share of a card's limit, or of the distance if that is more. Processors round differently."""
NEEDED = {"ok", "photo-mismatch"}
"""Without both, agreement would show nothing about the hash."""


def compare(expected_file: Path, found_file: Path) -> str:
    expected, found = ([*map(json.loads, file.read_text().splitlines())] for file in (expected_file, found_file))
    reasons = Counter(verdict["reason"] for verdict in expected)
    if missing := NEEDED - reasons.keys():
        sys.exit(f"No picture is judged {' or '.join(missing)} in {expected_file}.")
    if len(found) != len(expected):
        sys.exit(f"{found_file} has {len(found)} verdicts, not {len(expected)}.")
    gaps = []
    for ours, theirs in zip(expected, found, strict=True):
        gaps.append(abs((ours["distance"] or 0) - (theirs["distance"] or 0)) / max(ours["distance"] or 0, 1))
        if (ours["image"], ours["reason"]) != (theirs["image"], theirs["reason"]) or not gaps[-1] <= TOLERANCE:
            sys.exit(f"The verdicts differ:\n{ours}\n{theirs}")
    tally = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
    return f"{found_file.stem}: the same {len(found)} verdicts ({tally}); distances differ by {max(gaps):.1%} at most"


if __name__ == "__main__":
    print(compare(*map(Path, sys.argv[1:])))
