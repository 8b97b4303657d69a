"""What a check finds."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

REINSTALL = "Run the installer again, and reboot."
SEE_JOURNAL = "`journalctl -u badgegate-door -n 50` says why."


class Grade(StrEnum):
    """A grade says how a check turned out."""

    PASS = "pass"
    WARN = "warn"
    FAIL = "fail"
    SKIP = "skip"
    """The part cannot be checked here, or until another fault is fixed."""


@dataclass(frozen=True)
class Finding:
    """A finding is the result of one check, with the remedy if it did not pass."""

    grade: Grade
    detail: str
    remedy: str = ""


def passed(detail: str) -> Finding:
    return Finding(Grade.PASS, detail)


def skipped(detail: str) -> Finding:
    return Finding(Grade.SKIP, detail)


def warning(detail: str, remedy: str) -> Finding:
    return Finding(Grade.WARN, detail, remedy)


def failure(detail: str, remedy: str) -> Finding:
    return Finding(Grade.FAIL, detail, remedy)


NOT_A_PI, NO_SETTINGS = skipped("this is not a Raspberry Pi"), skipped("door.toml cannot be read")


def exit_status(findings: Iterable[Finding]) -> int:
    """Return 2 after a failure, 1 after a warning and otherwise 0, as monitoring plugins do."""
    return max({Grade.WARN: 1, Grade.FAIL: 2}.get(each.grade, 0) for each in findings)
