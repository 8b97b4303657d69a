"""These are the words that a card shows to people. A door checks none of them."""

import re
import unicodedata
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from badgegate import limits
from badgegate.errors import SiteError

DEFAULT_COLOUR, VISITOR_COLOUR = "#16406e", "#f76b00"
VISITOR_LABEL = "Visitor"

# The card's other words are English, so these do not follow the computer's locale.
_WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")


@dataclass(frozen=True)
class CardText:
    """These are the words, the colour and the logo on the front of a card."""

    organisation: str
    name: str
    role: str
    expires: date
    colour: str = DEFAULT_COLOUR
    logo: Path | None = None
    id: str = ""
    starts: date | None = None
    """This is the first day, if that was still to come when the card was issued."""
    visitor: bool = False
    host: str = ""
    """A visitor has come to see this person."""
    label: str = ""
    """This word is printed in large capitals to mark a group, such as "Contractor"."""

    def __post_init__(self) -> None:
        _check_colour(self.colour)
        for field in ("organisation", "name", "role", "id", "host", "label"):
            _check_words(field, getattr(self, field))

    @property
    def as_printed(self) -> "CardText":
        """Return the text as the card shows it, which is the same for two cards that would look the same."""
        label, role = _capitals(self.label.strip() or VISITOR_LABEL * self.visitor), _capitals(self.role)
        return replace(
            self,
            organisation=one_line(self.organisation),
            name=one_line(self.name),
            role="" if self.visitor or role == label else role,
            colour=self.colour.lower(),
            id="" if self.visitor else one_line(self.id),
            host=one_line(self.host) if self.visitor else "",
            label=label,
        )

    @property
    def validity(self) -> str:
        """Return the small print that says when the card works."""
        if self.starts == self.expires:
            return f"VALID ON {self.expires}"
        return f"{self.starts} TO {self.expires}" if self.starts else f"VALID UNTIL {self.expires}"

    @property
    def day(self) -> str:
        """Return a visitor's day or days, short enough to be printed large."""
        last = f"{self.expires.day} {_MONTHS[self.expires.month - 1]}"
        if not self.starts or self.starts == self.expires:
            return f"{_WEEKDAYS[self.expires.weekday()]} {last}"
        month = "" if self.starts.replace(day=1) == self.expires.replace(day=1) else _MONTHS[self.starts.month - 1]
        return f"{self.starts.day} {month}".strip() + f"\N{EN DASH}{last}"


@dataclass(frozen=True)
class BackText:
    """This is the back of a card. It says nothing of the holder, so a back that is printed out of step does no harm."""

    organisation: str
    if_found: str
    """It may have several lines."""
    colour: str = DEFAULT_COLOUR
    logo: Path | None = None

    def __post_init__(self) -> None:
        _check_colour(self.colour)
        _check_words("organisation", self.organisation)
        _check_characters("if_found line", one_line(self.if_found))


def one_line(words: str) -> str:
    """Join lines and compose accents, since spreadsheets bring line breaks, and macOS loose accents."""
    return unicodedata.normalize("NFC", " ".join(words.split()))


def _capitals(words: str) -> str:
    """Return the words in capitals, cut to the limit, since some letters become two capitals."""
    return one_line(words.upper())[: limits.NAME_CHARACTERS]


def _check_colour(colour: str) -> None:
    if not re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
        raise SiteError(f"the colour {colour!r} is not of the form #rrggbb, such as {DEFAULT_COLOUR}")


def _check_words(field: str, words: str) -> None:
    if len(line := one_line(words)) > limits.NAME_CHARACTERS:
        raise SiteError(f"the {field} has over {limits.NAME_CHARACTERS} characters; shorten it")
    _check_characters(field, line)


def _check_characters(field: str, words: str) -> None:
    if any(unicodedata.category(character) in ("Cc", "Cs") or character == "\ufffd" for character in words):
        raise SiteError(f"the {field} {words!r} has a character that is not text; check its encoding")
