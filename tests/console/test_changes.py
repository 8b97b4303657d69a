"""Changes that are made through the pages and the API, beside other operators and the commands."""

import base64
import html
import io
import json
import re
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from badgegate.formats.events import Event, Kind
from badgegate.vision.images import decode_colour
from badgegate_door.storage.usb import exchange
from badgegate_host.folder import DoorFolder
from badgegate_office.operations import people, upkeep
from badgegate_office.registry import alarms, events, preferences
from badgegate_office.registry.doors import find_door
from badgegate_office.registry.holders import find, look_up
from badgegate_office.registry.operators import Role
from badgegate_office.service.jobs import Outcome
from badgegate_trainer.photos.portrait import to_jpeg
from running import until
from served import PASSWORD, joined, program

STAFF_BY_DAY = {
    "rules": "0",
    "rules-0-groups": "staff",
    "rules-0-where": "every",
    "rules-0-hours": "mon-fri 08:00-18:00",
}


def hidden(page, name):
    return html.unescape(re.search(f'name="{name}" value="(.*?)"', page.text)[1])


def reviewed(client, site, **fields):
    """The form of the page that shows a change's effect."""
    form = {"version": hidden(client.get("/access"), "version"), "timezone": site.policy.timezone, **fields}
    page = client.send_form("/access", **form, do="review")
    return page, form | {"reviewed": hidden(page, "reviewed"), "do": "apply"}


def test_rules_show_their_effect_first_and_keep_the_files_comments(admin, site):
    comments = set(re.findall("^#.*", (site.path / "policy.toml").read_text(), re.MULTILINE))
    page, form = reviewed(admin, site, **STAFF_BY_DAY)
    assert "was at all hours, and becomes <b>never</b>" in page.text and site.policy.allow[0].hours is None
    admin.send_form("/access", **form)
    assert site.policy.allow[0].hours == ("mon-fri 08:00-18:00",)
    assert comments <= set((site.path / "policy.toml").read_text().splitlines())
    monday, sunday = (
        admin.get(f"/access/ask?who=ann&door=main&when={site.today().year + 1}-01-0{day}T09:00").text
        for day in _days(site)
    )
    assert "Yes," in monday and "may not enter here at this time" in sunday
    admin.send_form("/access", **reviewed(admin, site, rules="", door="main", **{"door-0-pin": "1"})[1])
    assert not site.policy.allow and site.policy.door[0].pin
    assert comments <= set((site.path / "policy.toml").read_text().splitlines())


def _days(site):
    weekdays = [site.today().replace(site.today().year + 1, 1, day).weekday() for day in range(1, 8)]
    return weekdays.index(0) + 1, weekdays.index(6) + 1


def test_the_console_and_the_file_never_overwrite_each_other(admin, site, command):
    path = site.path / "policy.toml"
    in_an_editor = path.read_text().replace("holidays = []", "holidays = [2030-12-25]")
    form = reviewed(admin, site, **STAFF_BY_DAY)[1]
    path.write_text(in_an_editor)
    assert "have not been applied" in admin.send_form("/access", **form).text and path.read_text() == in_an_editor
    admin.send_form("/access/file", do="discard")
    admin.send_form("/access", **form)
    path.write_text(in_an_editor)
    assert "would undo that" in command("policy", site.path, status=2) and site.policy.allow[0].hours
    path.write_text(command("policy", site.path, "--in-force").replace("holidays = []", "holidays = [2030-12-25]"))
    command("policy", site.path)
    assert site.policy.allow[0].hours and site.policy.holidays


def test_rules_that_someone_has_changed_meanwhile_are_reviewed_again(admin, site, apply):
    form = reviewed(admin, site, **STAFF_BY_DAY)[1]
    apply('[[door]]\nname = "main"\npin = true')
    assert "Someone else has changed the rules" in admin.send_form("/access", **form).text and site.policy.door[0].pin


def test_ten_operators_at_once_lose_no_change(console, site, ann):
    clients = [joined(console, "office", f"Operator {number}") for number in range(10)]

    def add_group(number):
        return clients[number].send_form(f"{ann}/groups", shown="staff", groups="staff", new_groups=f"team{number}")

    with ThreadPoolExecutor(10) as pool:
        assert {each.status_code for each in pool.map(add_group, range(10))} == {200}
    assert set(people.show_person(site, "ann").person.groups) == {"staff", *(f"team{number}" for number in range(10))}


def test_a_long_job_holds_up_no_revocation(console, admin, ann, card, reason):
    picture = card("ann")
    job = console.office.jobs.start(
        "Waiting", "test", Role.OFFICE, lambda _: console.office.stopping.wait() and Outcome("")
    )
    page = admin.send_form(f"{ann}/revoke")
    assert "Not yet at main" in page.text and reason(picture) == "revoked" and job.running


def test_a_mistake_is_shown_beside_its_field_and_nothing_typed_is_lost(admin):
    page = admin.send_form("/people/new", name="Zoë New", id="ANN", role="Cook")
    assert page.status_code == 400 and 'value="Zoë New"' in page.text and 'value="Cook"' in page.text
    assert '<span class="error">That is the id of Ann Example (ann).' in page.text


def test_a_rosters_cell_cannot_name_a_file_on_the_server(admin, site, tmp_path, portrait):
    (photo := tmp_path / "private.jpg").write_bytes(to_jpeg(portrait(3)))
    batch = "a" * 16
    admin.post("/uploads", params={"batch": batch, "name": "staff.csv"}, content=f"id,name,photo\ncy,Cy New,{photo}")
    page = admin.send_form("/import", batch=batch)
    assert "1 row to fix" in page.text
    admin.send_form(f"/import/{batch}", apply="1", seen=hidden(page, "seen"))
    until(lambda: "Issued 0 cards" in admin.get("/jobs/1").text)
    assert not look_up(site, "cy")


def test_acknowledging_leaves_an_alarm_that_was_not_on_the_page(admin, site):
    events.add(site, "main", "log", [Event(Kind.FORCED_OPEN, time.time(), True, 1)])
    seen = hidden(admin.get("/"), "through")
    events.add(site, "main", "log", [Event(Kind.FORCED_OPEN, time.time(), True, 2)])
    admin.send_form("/acknowledge", door="main", kind="forced-open", through=seen)
    assert [each.count for each in alarms.open_alarms(site)] == [1]


def test_events_are_paged_without_a_gap_even_within_one_second(admin, site):
    events.add(site, "main", "log", [Event(Kind.FAULT, 2e9, True, n, detail=f"fault {n}.") for n in range(1, 121)])
    seen, address = [], "/events?door=main"
    while address:
        page = admin.get(address).text
        seen += re.findall(r"Fault (\d+)\.", page)
        address = (older := re.search('href="([^"]*)">Older', page)) and html.unescape(older[1])
    assert seen == [str(n) for n in range(120, 0, -1)] and len(admin.get("/events.csv").text.splitlines()) == 121


@pytest.mark.parametrize("text", ["zoe", "NEW zoë", "cook"])
def test_the_api_issues_finds_and_revokes(console, portrait, text, card, reason):
    api = program(console, "office")
    assert api.get("/api/people", params={"text": text}).json() == []
    photo = base64.b64encode(to_jpeg(portrait(3))).decode()
    person = api.post("/api/people", json={"id": "z", "name": "Zoë New", "role": "Cook", "photo": photo}).json()[
        "person"
    ]
    assert api.get("/api/people", params={"text": text}).json() == [person] and reason(picture := card("z")) == "ok"
    assert api.post(f"/api/people/{person['number']}/revoke").json()["doors"]["waiting"] == ["main"]
    assert reason(picture) == "revoked" and api.get("/api/people/1").json()["code"] == "no-such-holder"


def test_the_stream_resumes_where_it_was_left(console, site):
    api = program(console, "viewer")
    events.add(site, "main", "log", [Event(Kind.GRANTED, 2e9, True, n, find(site, "ann").number) for n in (1, 2)])
    with api.stream("GET", "/api/events/stream", headers={"Last-Event-ID": "1"}) as reply:
        event = json.loads(next(line for line in reply.iter_lines() if line.startswith("data:"))[5:])
    assert (event["position"], event["name"]) == (2, "Ann Example")
    assert "/api/events/stream" in api.get("/api/openapi.json").json()["paths"]


def test_backups_keep_only_the_latest_and_a_failure_is_shown(admin, site, tmp_path, quick_encryption):
    (folder := tmp_path / "backups").mkdir()
    (folder / "someone else's.backup").touch()
    upkeep.set_backups(site, str(folder), PASSWORD, 2)
    assert upkeep.backup_is_due(site)
    made = [upkeep.back_up(site) for _ in range(3)]
    assert len(list(folder.iterdir())) == 3 and made[-1].exists() and not upkeep.backup_is_due(site)
    folder.rename(tmp_path / "unplugged")
    with pytest.raises(OSError):
        upkeep.back_up(site)
    assert preferences.read(site).backup_failure and "backup failed" in admin.get("/").text.lower()


def test_a_form_from_before_a_revocation_does_not_undo_it(admin, site, ann):
    seen = hidden(admin.get(ann), "seen")
    people.revoke(site, "ann")
    page = admin.send_form(f"{ann}/reissue", seen=seen)
    assert "Someone else has changed" in page.text and find(site, "ann").revoked
    admin.send_form(f"{ann}/reissue", seen=hidden(page, "seen"))
    assert not find(site, "ann").revoked


def test_an_import_applies_only_what_was_shown_and_forgets_an_erased_name(admin, site):
    def upload(name, text):
        admin.post("/uploads", params={"batch": "b" * 16, "name": name}, content=text)

    upload("staff.csv", "id,name\nann,Ann Example")
    upload("photos/readme.txt", "Say cheese")
    page = admin.send_form("/import", batch="b" * 16)
    assert "1 unchanged" in page.text
    upload("old.csv", "id,name,groups\nann,Ann Example,security")
    page = admin.send_form(page.url.path, apply="1", seen=hidden(page, "seen"), complete="1")
    assert "Nothing has been applied yet" in page.text and re.search(
        'name="complete" value="[0-9]+" checked', page.text
    )
    admin.send_form(page.url.path, apply="1", seen=hidden(page, "seen"))
    until(lambda: "Ann Example (ann): groups" in admin.get("/jobs/1").text)
    people.forget(site, "ann")
    assert "Ann" not in admin.get("/jobs/1").text and not find(site, "bob").revoked


def test_the_review_names_whatever_loosens_a_door(admin, site):
    loose = {
        "door": "main",
        "door-0-unlocked_hours": "daily 00:00-24:00",
        "door-0-remote": "1",
        "lockdown_groups": "visitors",
    }
    page = reviewed(admin, site, **STAFF_BY_DAY, **loose)[0].text
    assert all(
        each in page for each in ("The time unlocked at main", "Unlocking from afar at main", "becomes <b>visitors")
    )


def test_reception_gives_no_card_that_lasts_for_years(console, portrait):
    visitor = {"name": "Vi Guest", "photo": base64.b64encode(to_jpeg(portrait(3))).decode(), "until": "2099-01-01"}
    assert program(console, "reception").post("/api/visitors", json=visitor).status_code == 403
    assert joined(console, "reception").post("/preview", data={"starts": "9999-12-31"}).status_code == 400


def test_a_new_door_is_installed_and_updated_by_stick(admin, site, ann, tmp_path):
    def unpacked(address, name):
        zipfile.ZipFile(io.BytesIO(admin.post(address).content)).extractall(tmp_path / name)
        return tmp_path / name

    admin.send_form("/doors", name="gate")
    door = DoorFolder(unpacked("/doors/at/gate/folder", "wall") / "gate")
    admin.send_form(f"{ann}/revoke")
    exchange(door, stick := unpacked("/doors/bundles", "stick"))
    assert door.bundle().holders[find(site, "ann").number].cutoff and find_door(site, "gate").behind
    admin.post(
        "/uploads", params={"batch": "c" * 16, "name": "gate.report"}, content=(stick / "gate.report").read_bytes()
    )
    assert "Read 1 report" in admin.send_form("/doors/reports", batch="c" * 16).text
    assert not find_door(site, "gate").behind


def test_a_design_with_a_logo_is_saved_and_ends_no_card(admin, site, ann, portrait, reason):
    before = admin.get(f"{ann}/card.png").content
    admin.post("/uploads", params={"batch": "d" * 16, "name": "logo.jpg"}, content=to_jpeg(portrait(5)))
    form = {"organisation": "Hill School", "colour": "#205020", "layout": "landscape", "portraits": "colour"}
    form |= {
        "batch": "d" * 16,
        "logo": "logo.jpg",
        "group": "staff",
        "own-0": "1",
        "colour-0": "#802020",
        "label-0": "Staff",
    }
    assert admin.post("/settings/preview", data=form).content.startswith(b"\x89PNG")
    page = admin.send_form("/settings", **form, version="of someone else's time")
    assert site.settings.organisation == "Example School" and 'value="Hill School"' in page.text
    admin.send_form("/settings", **form, version=hidden(page, "version"))
    assert site.logo.is_file() and site.settings.group[0].label == "Staff"
    after = admin.get(f"{ann}/card.png").content
    assert after != before and reason(decode_colour(after)) == reason(decode_colour(before)) == "ok"


def test_a_changed_card_takes_over_from_the_old_one(admin, site, ann, card, reason):
    old, seen = card("ann"), hidden(admin.get(f"{ann}/edit"), "seen")
    page = admin.send_form(f"{ann}/edit", seen=seen, name="Ann Married", role="Head")
    assert "The old one works until" in page.text and reason(old) == reason(card("ann")) == "ok"
    assert people.show_person(site, "ann").person.groups == ["staff"]


def test_a_better_photo_replaces_one_that_was_refused(admin, site, portrait):
    def upload(name, content):
        admin.post("/uploads", params={"batch": "e" * 16, "name": name}, content=content)

    upload("export/staff.csv", "id,name\ncy,Cy New")
    upload("export/photos/cy.png", to_jpeg(portrait(3) * 0))
    page = admin.send_form("/import", batch="e" * 16)
    admin.send_form(page.url.path, apply="1", seen=hidden(page, "seen"))
    until(lambda: "Fix 1 row" in admin.get("/jobs/1").text)
    upload("CY.jpg", to_jpeg(portrait(3)))
    page = admin.send_form(page.url.path)
    assert "to fix" not in page.text
    admin.send_form(page.url.path, apply="1", seen=hidden(page, "seen"))
    until(lambda: "Issued 1 card" in admin.get("/jobs/2").text)
