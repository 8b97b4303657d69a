"""The doors: adding one, fetching its folder, and exchanging bundles and reports by stick."""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from datetime import time
from pathlib import Path

from litestar import Response

from badgegate_office.config.names import door_name
from badgegate_office.formatting import count
from badgegate_office.operations import doors, links, overview, remote
from badgegate_office.operations.records import take_reports
from badgegate_office.registry.broker import broker_of
from badgegate_office.registry.doors import find_door
from badgegate_office.registry.operators import Role
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import FieldError, Reply, Visit

routes = Routes()


@routes.get("/doors", Role.VIEWER)
def all_doors(visit: Visit) -> Reply:
    return visit.page("doors", doors=overview.door_states(visit.site), broker=broker_of(visit.site))


@routes.get("/doors/at/{name:str}", Role.VIEWER)
def one_door(visit: Visit) -> Reply:
    name = find_door(visit.site, visit.request.path_params["name"]).name
    return visit.page("door", state=next(each for each in overview.door_states(visit.site) if each.door.name == name))


@routes.post("/doors", Role.ADMINISTRATOR, all_doors)
def add_door(visit: Visit) -> Reply:
    name = visit.parsed("name", door_name) or visit.required("name", "a name")
    doors.add_door(visit.site, name)
    return visit.done(f"/doors/at/{name}", f"The door {name} has been added. Download its folder for the installer.")


@routes.post("/doors/at/{name:str}/folder", Role.ADMINISTRATOR, one_door)
def folder(visit: Visit) -> Reply:
    name = find_door(visit.site, visit.request.path_params["name"]).name
    return _archive(f"{name}.zip", {f"{name}/{path.name}": path for path in doors.installer_files(visit.site, name)})


@routes.post("/doors/at/{name:str}/replace", Role.ADMINISTRATOR, one_door)
def replace_door(visit: Visit) -> Reply:
    name = visit.request.path_params["name"]
    if visit.text("stolen"):
        doors.report_stolen(visit.site, name)
        return visit.done("/settings/keys", "The stolen unit is cut off. Train a new model, and replace the cards.")
    doors.replace_door(visit.site, name)
    return visit.done(f"/doors/at/{name}", "The door has a new key. Download its folder for the new unit.")


@routes.post("/doors/at/{name:str}/remove", Role.ADMINISTRATOR, one_door)
def remove_door(visit: Visit) -> Reply:
    removed = doors.remove_door(visit.site, visit.request.path_params["name"])
    pending = " Update it once more, so that it admits no one." if removed.pending else ""
    return visit.done("/doors", f"The door {removed.name} has been removed.{pending}")


@routes.post("/doors/at/{name:str}/unlock", Role.RECEPTION, one_door)
def unlock(visit: Visit) -> Reply:
    remote.unlock(visit.site, name := visit.request.path_params["name"])
    return visit.go_back(f"The door {name} has unlocked.")


@routes.post("/doors/at/{name:str}/hold", Role.OFFICE, one_door)
def hold_open(visit: Visit) -> Reply:
    if not (until := visit.parsed("until", time.fromisoformat, "a time, such as 17:30")):
        raise FieldError("until", "give a time")
    remote.hold_open(visit.site, name := visit.request.path_params["name"], until)
    return visit.done(f"/doors/at/{name}", f"The door is open until {until:%H:%M}.")


@routes.post("/doors/at/{name:str}/lock", Role.RECEPTION, one_door)
def lock(visit: Visit) -> Reply:
    remote.lock(visit.site, name := visit.request.path_params["name"])
    return visit.done(f"/doors/at/{name}", "The door is locked.")


@routes.post("/doors/link", Role.ADMINISTRATOR, all_doors)
def link(visit: Visit) -> Reply:
    if visit.text("off"):
        links.unlink_broker(visit.site)
    else:
        links.link_broker(visit.site, visit.required("host", "a name or an address"))
    return visit.done("/doors", "Now download each door's folder again, and run the installer there.")


@routes.post("/doors/bundles", Role.OFFICE, all_doors)
def bundles(visit: Visit) -> Reply:
    with tempfile.TemporaryDirectory() as stick:
        paths = doors.export_bundles(visit.site, Path(stick)).paths
        return _archive("badgegate-stick.zip", {path.name: path for path in paths})


@routes.post("/doors/reports", Role.OFFICE, all_doors)
def reports(visit: Visit) -> Reply:
    folder = visit.upload_folder(visit.batch)
    taken, sync = take_reports(visit.site, folder) if folder.is_dir() else (0, None)
    shutil.rmtree(folder, ignore_errors=True)
    if not (taken and sync):
        raise FieldError("", "none of those files is a door's report; choose the files that end in .report")
    skipped = "".join(f" {path.name} was skipped: {problem}." for path, problem in sync.skipped)
    return visit.done("/doors", f"Read {count(taken - len(sync.skipped), 'report')}.{skipped}")


def _archive(name: str, members: Mapping[str, Path]) -> Reply:
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for member, path in members.items():
            archive.write(path, member)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(data.getvalue(), media_type="application/zip", status_code=200, headers=headers)
