"""Where alarms and events go: people's email and phones, webhooks, and Home Assistant."""

from badgegate_office.operations import links, notifying
from badgegate_office.registry import destinations, preferences
from badgegate_office.registry.operators import Role
from badgegate_office.registry.preferences import HomeAssistant
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import Reply, Visit

_HERE = "/settings/alerts"
routes = Routes()


@routes.get(_HERE, Role.ADMINISTRATOR)
def form(visit: Visit, secret: str = "") -> Reply:
    return visit.page(
        "settings/alerts",
        destinations=destinations.all_destinations(visit.site),
        shown=notifying.shown,
        secret=secret,
        home=preferences.read(visit.site).home_assistant,
        condition=visit.console.office.home_assistant.condition,
    )


@routes.post(_HERE, Role.ADMINISTRATOR, form)
def add_alerts(visit: Visit) -> Reply:
    visit.required("address", "an address")
    visit.parsed("address", lambda text: notifying.add_destination(visit.site, "alerts", text))
    return visit.done(_HERE, "Alarms will be sent there. Press Test to be sure.")


@routes.post("/settings/webhooks", Role.ADMINISTRATOR, form)
def add_webhook(visit: Visit) -> Reply:
    visit.required("webhook", "an address")
    return form(
        visit, visit.parsed("webhook", lambda text: notifying.add_destination(visit.site, "webhook", text)) or ""
    )


@routes.post(f"{_HERE}/{{number:int}}", Role.ADMINISTRATOR, form)
def test_or_remove(visit: Visit) -> Reply:
    if visit.text("remove"):
        notifying.remove_destination(visit.site, visit.request.path_params["number"])
        return visit.done(_HERE, "Nothing more is sent there.")
    notifying.test_destination(visit.site, visit.request.path_params["number"])
    return visit.done(_HERE, "The test has been sent.")


@routes.post("/settings/home-assistant", Role.ADMINISTRATOR, form)
def set_home_assistant(visit: Visit) -> Reply:
    wanted = HomeAssistant(
        visit.text("host"),
        visit.number("port", 1, 65535) or 1883,
        visit.text("user"),
        visit.form.get("password", ""),
        tls=bool(visit.text("tls")),
        names=bool(visit.text("names")),
        unlock=bool(visit.text("may_unlock")),
    )
    links.link_home_assistant(visit.site, wanted if wanted.host else None)
    return visit.done(
        _HERE, "Home Assistant will find the doors." if wanted.host else "Nothing is sent to Home Assistant."
    )
