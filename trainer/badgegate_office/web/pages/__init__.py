"""The console's pages. Each module has the views of one part."""

from badgegate_office.web.pages import (
    access,
    accounts,
    alerts,
    checking,
    design,
    doors,
    enrolling,
    files,
    imports,
    inside,
    people,
    printing,
    records,
    settings,
    today,
)

_PARTS = (
    alerts,
    inside,
    access,
    accounts,
    checking,
    design,
    doors,
    enrolling,
    files,
    imports,
    people,
    printing,
    records,
    settings,
    today,
)
HANDLERS = [handler for part in _PARTS for handler in part.routes.handlers]
