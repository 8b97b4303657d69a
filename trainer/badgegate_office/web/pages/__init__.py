"""The console's pages. Each module has the views of one part."""

from badgegate_office.web.pages import (
    access,
    accounts,
    alerts,
    checking,
    design,
    doors,
    enrolling,
    imports,
    inside,
    jobs,
    keys,
    operators,
    people,
    printing,
    records,
    today,
    upkeep,
    uploads,
)

_PARTS = (
    access,
    accounts,
    alerts,
    checking,
    design,
    doors,
    enrolling,
    imports,
    inside,
    jobs,
    keys,
    operators,
    people,
    printing,
    records,
    today,
    upkeep,
    uploads,
)
HANDLERS = [handler for part in _PARTS for handler in part.routes.handlers]
