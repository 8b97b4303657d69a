"""The cards' design, with a preview."""

from dataclasses import replace

import msgspec
from litestar import Response

from badgegate.errors import PhotoError, SiteError
from badgegate_host.config_errors import describe
from badgegate_office.config.names import group_name
from badgegate_office.config.settings import Settings
from badgegate_office.issuing.request import Request
from badgegate_office.operations import design
from badgegate_office.registry.operators import Role
from badgegate_office.web.pages.people import own_groups
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import FieldError, Reply, Visit
from badgegate_trainer.cards.text import VISITOR_COLOUR

_EXAMPLE = Request("1042", "Alex Example", role="Teacher", host="Sam Sample")
routes = Routes()


@routes.get("/settings", Role.ADMINISTRATOR)
def form(visit: Visit) -> Reply:
    settings = visit.site.settings
    looks = {group_name(each.name): each for each in settings.group}
    names = list(dict.fromkeys([*looks, "visitors", *own_groups(visit)]))
    return visit.page(
        "settings/design",
        settings=settings,
        looks=looks,
        groups=names,
        visitor_colour=VISITOR_COLOUR,
        version=design.design_version(visit.site),
    )


@routes.post("/settings", Role.ADMINISTRATOR, form)
def save(visit: Visit) -> Reply:
    try:
        design.save_design(visit.site, _settings(visit), visit.uploaded("logo"), visit.text("version"))
    except PhotoError as error:
        raise FieldError("logo", str(error)) from error
    except SiteError:
        visit.form["version"] = design.design_version(visit.site)
        raise
    return visit.done(
        "/settings", "The design is saved. It shows on cards that are printed from now on, and ends none."
    )


@routes.post("/settings/preview", Role.ADMINISTRATOR)
def preview(visit: Visit) -> Reply:
    settings, group = _settings(visit), visit.text("example")
    if logo := visit.uploaded("logo"):
        settings = msgspec.structs.replace(settings, logo=str(logo.resolve()))
    request = replace(_EXAMPLE, groups=[group], visitor=group == "visitors")
    return Response(design.preview_card(visit.site, request, settings), media_type="image/png", status_code=200)


def _settings(visit: Visit) -> Settings:
    looks = [
        {"name": name, "colour": visit.text(f"colour-{n}"), "label": visit.text(f"label-{n}")}
        for n, name in enumerate(visit.chosen("group"))
        if visit.text(f"own-{n}")
    ]
    typed = {name: visit.text(name) for name in ("organisation", "colour", "layout", "portraits", "if_found")}
    logo = None if visit.text("no_logo") else visit.site.settings.logo
    try:
        return msgspec.convert(
            {**typed, "logo": logo, "show_id": bool(visit.text("show_id")), "group": looks}, Settings
        )
    except msgspec.ValidationError as error:
        name, _, problem = describe(error, Settings).partition(": ")
        raise FieldError(name, problem if name in visit.form else f"{name}: {problem}") from error
