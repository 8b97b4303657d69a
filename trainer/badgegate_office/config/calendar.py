"""The length of a day, and the years that a card can carry."""

from datetime import date

from badgegate.errors import SiteError
from badgegate.limits import FIRST_YEAR, LAST_YEAR

DAY_SECONDS = 24 * 3600


def check_year(day: date) -> date:
    """Return the day, or raise SiteError if its year is out of range."""
    if not FIRST_YEAR <= day.year <= LAST_YEAR:
        raise SiteError(f"{day} is out of range: give a year up to {LAST_YEAR}")
    return day
