"""Daily backups, and how long records are kept."""

from badgegate_office.formatting import count
from badgegate_office.operations import upkeep
from badgegate_office.operations.purge import MOST_DAYS, plan_purge
from badgegate_office.registry import preferences
from badgegate_office.registry.operators import Role
from badgegate_office.registry.vault import check_new_passphrase
from badgegate_office.service.jobs import Outcome
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import FieldError, Reply, Visit

routes = Routes()
_RECORDS = "/settings/records"


@routes.get(_RECORDS, Role.ADMINISTRATOR)
def record_page(visit: Visit) -> Reply:
    return visit.page("settings/records", own=preferences.read(visit.site))


@routes.post("/settings/retention", Role.ADMINISTRATOR, record_page)
def set_retention(visit: Visit) -> Reply:
    days = visit.number("event_days", 1, MOST_DAYS), visit.number("visitor_days", 1, MOST_DAYS)
    plan = plan_purge(visit.site, *days)
    if (plan.events or plan.visitors) and not visit.text("agreed"):
        amounts = f"{count(plan.events, 'event')} and the details of {count(len(plan.visitors), 'visitor')}"
        raise FieldError("", f"this would delete {amounts} for good; tick the box if you mean that")
    upkeep.set_retention(visit.site, *days)
    return visit.done(_RECORDS, "Saved. Whatever is past its time is deleted within the hour.")


@routes.post("/settings/backups", Role.ADMINISTRATOR, record_page)
def set_backups(visit: Visit) -> Reply:
    visit.parsed("passphrase", check_new_passphrase)
    if visit.form.get("passphrase", "") != visit.form.get("repeated", ""):
        raise FieldError("repeated", "the two do not match")
    upkeep.set_backups(
        visit.site,
        visit.text("folder"),
        visit.form.get("passphrase", ""),
        visit.number("kept", 1, upkeep.MOST_KEPT) or 1,
    )
    if not visit.text("folder"):
        return visit.done(_RECORDS, "Automatic backups are off.")
    return visit.start(
        "Backing up",
        Role.ADMINISTRATOR,
        lambda site, _: Outcome("The backup is made, and another will be each day.", files=[upkeep.back_up(site)]),
    )
