"""A site whose service is running: its link, its alarms, and what it sends to others."""

import base64
import hmac
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from badgegate.formats.events import Event, Kind
from badgegate.formats.orders import Deed
from badgegate_door.links import mqtt
from badgegate_host.folder import DoorFolder
from badgegate_office.operations import links, notifying, people, remote
from badgegate_office.operations.backup import restore_backup, write_backup
from badgegate_office.registry import alarms, destinations, events, preferences
from badgegate_office.registry.broker import broker_of
from badgegate_office.registry.doors import find_door
from badgegate_office.registry.holders import find
from badgegate_office.registry.preferences import HomeAssistant
from badgegate_office.registry.site import Site
from badgegate_office.service import link, office, outbox
from badgegate_office.service.outbox import Outbox
from badgegate_office.sync.delivery import synchronise
from badgegate_office.sync.orders import send_order
from running import running, until
from served import PASSWORD, joined, program, serving
from system.local_broker import PROGRAM, BuiltInBroker, OpenBroker


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    for module, names in {mqtt: ["RETRY"], link: ["TENDING", "HEARTBEAT"], office: ["RECONNECT", "WATCH"]}.items():
        for name in names:
            monkeypatch.setattr(module, f"{name}_SECONDS", 0.1)
    monkeypatch.setattr(outbox, "RETRY_SECONDS", 0)
    monkeypatch.setattr(outbox, "GAP_SECONDS", 0)


@pytest.fixture
def door(site, command, apply, tmp_path):
    apply('[[door]]\nname = "main"\nremote = true')
    command(*BuiltInBroker(site.path).setting_up)
    return DoorFolder(shutil.copytree(site.door_folder("main").path, tmp_path / "door"))


@pytest.fixture
def receiver():
    """A web server that keeps what it is sent, and answers with its `status`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.taken += [(self.headers, body)] * (server.status == 200)
            self.send_response(server.status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.taken, server.status, server.address = [], 200, f"127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def kinds(site):
    return [each.kind for each in events.stored_after(site, 0)]


def happen(site, *what, door="main"):
    first = events.last_position(site) + 1
    events.add(
        site,
        door,
        "log",
        [Event(kind, site.clock(), True, n, find(site, "ann").number) for n, kind in enumerate(what, first)],
    )


def test_a_revocation_made_while_the_service_was_down_goes_out_by_itself(site, door, command):
    assert people.revoke(site, "ann").delivery.unconfirmed == ["main"]
    with running(door) as live, serving(site.path) as listening:
        until(lambda: not find_door(site, "main").behind and "bundle-installed" in kinds(site))
        assert door.bundle().holders[find(site, "ann").number].cutoff
        assert " OK" in command("status", site.path) and "Confirmed" in command("suspend", site.path, "bob")
        assert program(listening.console, "reception").post("/api/doors/main/unlock").status_code == 204
        assert live.heard("remote-unlock").detail == "by token: A program as reception"


def test_orders_that_are_given_together_are_each_obeyed_and_a_hold_is_shown(site, door):
    with running(door) as live, serving(site.path) as listening, ThreadPoolExecutor(3) as pool:
        until(lambda: find_door(site, "main").heard)
        list(pool.map(lambda order: order(site, "main"), [remote.unlock, remote.lock, remote.unlock]))
        assert sorted(each.kind for each in live.events if "remote" in each.kind) == [
            "remote-lock",
            *["remote-unlock"] * 2,
        ]
        send_order(site, broker_of(site), find_door(site, "main"), Deed.HOLD, site.clock() + 600)
        until(lambda: "remote-hold" in find_door(site, "main").faults)
        assert "is being held open" in joined(listening.console, "viewer").get("/").text


def test_several_callers_at_once_each_get_their_answer(site, door):
    with running(door), serving(site.path), ThreadPoolExecutor(3) as pool:
        until(lambda: find_door(site, "main").heard)
        assert all(each.health["main"] is not None for each in pool.map(synchronise, [site] * 12))


def test_a_door_that_falls_silent_raises_one_alarm(site, door, monkeypatch):
    with serving(site.path) as listening:
        with running(door):
            until(lambda: find_door(site, "main").heard)
        monkeypatch.setattr(link, "SILENT_SECONDS", 0.5)
        until(lambda: alarms.open_alarms(site))
        listening.console.office.link.notice_silence(site)
    assert [str(each) for each in alarms.open_alarms(site)] == ["silent at main"]


def test_alarms_are_retried_outlast_a_restart_and_do_not_flood(site, receiver):
    notifying.add_destination(site, "alerts", f"json://{receiver.address}")
    receiver.status = 500
    happen(site, Kind.GRANTED, Kind.FORCED_OPEN)
    Outbox("alerts").send(site)
    assert destinations.all_destinations(site)[0].failure
    receiver.status, restarted = 200, Outbox("alerts")
    for kind in (Kind.GRANTED, *[Kind.FORCED_OPEN] * 30, Kind.TAMPER, Kind.GRANTED):
        happen(site, kind)
        restarted.send(site)
    first, second = (json.loads(body)["message"] for _, body in receiver.taken)
    assert first.startswith("forced open at main, 20") and "Ann" not in first + second
    assert "forced open at main, 30 times" in second and "tamper at main" in second


def test_a_webhook_gets_each_event_once_under_a_signature(site, receiver):
    happen(site, Kind.STARTED)
    notifying.add_destination(site, "webhook", f"http://user:€@{receiver.address}")
    secret, box = notifying.add_destination(site, "webhook", f"http://{receiver.address}"), Outbox("webhook")
    for receiver.status in (200, 302, 200, 200):
        happen(site, Kind.GRANTED)
        box.send(site)
    assert [each["position"] for _, body in receiver.taken for each in json.loads(body)["data"]] == [2, 3, 4, 5]
    assert destinations.all_destinations(site)[0].failure
    headers, body = receiver.taken[0]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert base64.b64decode(headers["webhook-signature"][3:]) == hmac.digest(
        base64.b64decode(secret[6:]), signed, "sha256"
    )


def test_the_test_button_and_no_page_shows_an_addresss_password(admin, receiver):
    assert "apprise knows" in admin.send_form("/settings/alerts", address="me@example.invalid").text
    admin.send_form("/settings/alerts", address=f"json://user:hunter2@{receiver.address}")
    page = admin.send_form("/settings/alerts/1").text
    assert "has been sent" in page and len(receiver.taken) == 1 and "hunter2" not in page + admin.get("/audit").text


def test_a_restored_site_sends_nothing_until_it_is_told_to(site, receiver, tmp_path, quick_encryption):
    notifying.add_destination(site, "webhook", f"http://{receiver.address}")
    links.link_home_assistant(site, HomeAssistant("127.0.0.1", unlock=True))
    write_backup(site, tmp_path / "backup", PASSWORD)
    restore_backup(tmp_path / "backup", tmp_path / "restored", PASSWORD)
    with Site.open(tmp_path / "restored") as restored:
        happen(restored, Kind.GRANTED)
        Outbox("webhook").send(restored)
        assert not receiver.taken and not preferences.read(restored).home_assistant


@contextmanager
def home(path):
    """The user's own broker, and a client that hears all of it."""
    (broker := OpenBroker(path)).start()
    client, heard = Client(CallbackAPIVersion.VERSION2), {}
    client.on_message = lambda _client, _data, message: heard.update({message.topic: message.payload.decode()})
    client.connect("127.0.0.1", broker.port)
    client.subscribe("#")
    client.loop_start()
    try:
        yield (
            broker.port,
            client,
            lambda ending: next((text for name, text in heard.copy().items() if name.endswith(ending)), ""),
        )
    finally:
        client.disconnect()
        broker.kill()


@pytest.mark.skipif(not PROGRAM, reason="Mosquitto is not installed")
def test_home_assistant_gets_no_name_and_no_unlock_unless_they_are_turned_on(site, door, tmp_path):
    with home(tmp_path) as (port, client, heard), running(door) as live, serving(site.path):
        links.link_home_assistant(site, HomeAssistant("127.0.0.1", port))
        until(lambda: '"online": "ON"' in heard("main/state"))
        happen(site, Kind.FORCED_OPEN)
        until(lambda: "forced-open" in heard("main/event") and '"alarm": "ON"' in heard("main/state"))
        assert "nn" not in heard("main/event") and not heard("unlock/config")
        button = json.loads(heard("main-event/config"))["state_topic"].replace("/event", "/unlock")
        client.publish(button, "PRESS", retain=True)
        links.link_home_assistant(site, HomeAssistant("127.0.0.1", port, names=True, unlock=True))
        until(lambda: heard("unlock/config"))
        happen(site, Kind.GRANTED)
        until(lambda: "Ann Example" in heard("main/event"))
        assert not site.value("SELECT count(*) FROM audit WHERE action = 'order-unlock'")
        client.publish(button, "PRESS")
        assert live.heard("remote-unlock").detail == "by Home Assistant"
        until(lambda: '"unlocked": "ON"' in heard("main/state"))
