"""Taking the files that a form will use."""

from pathlib import Path
from typing import Any

from litestar import Request, post
from litestar.concurrency import sync_to_thread

from badgegate_host import files
from badgegate_office.registry.operators import Role
from badgegate_office.service import uploads
from badgegate_office.web import security
from badgegate_office.web.routes import Routes

routes = Routes()


@post("/uploads", opt={"role": Role.RECEPTION}, request_max_body_size=uploads.MOST_BYTES, include_in_schema=False)
async def upload(request: Request[Any, Any, Any]) -> None:
    """Take one file, as the whole body. A form then names it."""
    site, query = security.console_of(request).site, request.query_params
    folder = uploads.batch_folder(site, request.state.operator.name, query.get("batch", ""))
    await sync_to_thread(_store, uploads.place_for(folder, query.get("name", "")), await request.body())


routes.handlers.append(upload)


def _store(path: Path, data: bytes) -> None:
    uploads.make_room(path)
    with files.open_afresh(path, private=True) as file:
        file.write(data)
