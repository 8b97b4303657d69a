"""A site and its doors through each broker. Where the broker lies, the test has a login that may do anything."""

import re
import shutil
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from functools import partial

import pytest
from msgspec.structs import replace
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from badgegate.errors import LinkError
from badgegate.formats.events import Event, Kind
from badgegate.formats.orders import Deed, RemoteOrder, seal_order
from badgegate.formats.reports import (
    Report,
    SyncRequest,
    open_report,
    open_sync_request,
    seal_report,
    seal_sync_request,
)
from badgegate.verifier import Verifier
from badgegate_door.cli import main as door_main
from badgegate_door.links import challenges, mqtt
from badgegate_door.runtime import bundle_watcher
from badgegate_door.storage import report
from badgegate_door.storage.event_log import LogWriter, read_log
from badgegate_host.folder import DoorFolder
from badgegate_host.logins import Login, topic, user_of
from badgegate_host.mqtt import Connection
from badgegate_office.registry.broker import broker_of
from badgegate_office.registry.site import Site
from badgegate_office.service import broker as built_in
from badgegate_office.sync import exchange
from badgegate_office.sync.broker import address_of, site_login
from badgegate_office.sync.certificate import new_certificate
from rig import login_of
from running import Camera, running, until
from system.local_broker import PROGRAM, BuiltInBroker, LocalBroker

DOOR_PROGRAM = [sys.executable, "-c", "from badgegate_door.cli import main; main()"]


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(bundle_watcher, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(mqtt, "RETRY_SECONDS", 0.01)
    monkeypatch.setattr(mqtt, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(built_in, "CHECK_SECONDS", 0.02)
    monkeypatch.setattr(exchange, "PATIENCE_SECONDS", 20)
    monkeypatch.setattr(exchange, "CONNECT_SECONDS", 20)


@pytest.fixture
def impatient(monkeypatch):
    """A context in which no answer is expected."""

    @contextmanager
    def context():
        with monkeypatch.context() as patch:
            patch.setattr(exchange, "PATIENCE_SECONDS", 0.3)
            yield

    return context


@pytest.fixture(params=[LocalBroker, BuiltInBroker], ids=["mosquitto", "built-in"])
def stopped(site, command, request):
    """The site's broker, not yet started."""
    if request.param is LocalBroker and not PROGRAM:
        pytest.skip("Mosquitto is not installed")
    command(*(broker := request.param(site.path)).setting_up)
    yield broker
    broker.kill()


@pytest.fixture
def broker(stopped):
    stopped.start()
    return stopped


@pytest.fixture
def door(site, stopped, tmp_path):
    return DoorFolder(shutil.copytree(site.door_folder("main").path, tmp_path / "door"))


@pytest.fixture
def liar(site, stopped, door, monkeypatch):
    """What the broker itself could do: hear and publish on all of the door's topics."""
    with (stopped.files / "access").open("a") as access:
        access.write("user site\ntopic readwrite #\n")
    rules = built_in.is_permitted
    monkeypatch.setattr(built_in, "is_permitted", lambda user, *more: user == "site" or rules(user, *more))
    stopped.start()
    with closing(Party(site, site_login(broker_of(site)), door)) as party:
        yield party


class Party(Connection):
    def __init__(self, site, login, door):
        self.topic, self.heard, broker = partial(topic, user_of(door.key())), {}, broker_of(site)
        super().__init__(
            address_of(broker), broker.certificate, login, [*map(self.topic, ["bundle", "call", "order", "report"])]
        )

    def say(self, subject, payload):
        message = self.publish(self.topic(subject), payload, tracked=True)
        until(lambda: self.listen() or message.is_published())

    def listen(self):
        self.heard |= self.poll(0.01)

    def next(self, subject, wanted=bool):
        until(lambda: self.listen() or wanted(self.heard.get(self.topic(subject), b"")))
        return self.heard.pop(self.topic(subject))


def fill_log(door, count):
    with closing(LogWriter(door.log_file)) as log:
        log.append([Event(Kind.FAULT, 1e9 + number, True, detail="a secret") for number in range(count)])


def stored(site):
    return [number for (number,) in site.db.execute("SELECT number FROM events ORDER BY number")]


def verdict(door, picture, site):
    return Verifier(door.bundle()).verify(picture, site.clock()).reason


def test_a_revocation_and_a_lockdown_are_in_force_when_they_are_confirmed(site, broker, door, command, card):
    picture = card("ann")
    with running(door) as live:
        assert "Confirmed by every door" in (said := command("revoke", site.path, "ann")) and "still" not in said
        assert live.door.health().held == (site.door_folder("main").bundle().id,)
        assert verdict(door, picture, site) == "revoked"
        assert "Confirmed by every door" in command("lockdown", site.path)
        live.heard("lockdown")
        assert re.search(r"main +up to date .* OK", command("status", site.path))


def test_status_shows_a_doors_troubles_and_a_lost_bundle_comes_back(site, broker, door, command):
    door.config_file.write_text(door.config_text().replace("# tamper", "tamper"))
    door.bundle_file.unlink()
    with running(door) as live:
        live.pins.imitate("tamper", True)
        live.heard("tamper")
        assert re.search(r"main .* case open$", command("status", site.path, status=1), re.MULTILINE)
        assert door.bundle()


def test_a_broker_that_is_down_loses_no_revocation(site, stopped, door, command, card, reason, impatient):
    picture = card("ann")
    said = command("revoke", site.path, "ann", status=1)
    assert "cannot be reached" in said and "still accept the old card: main" in said and reason(picture) == "revoked"
    assert "NO ANSWER" in command("status", site.path)
    stopped.start()
    with impatient():
        assert "needs its new one" in command("status", site.path)
    with running(door) as live:  # The broker kept the bundle while the door was off.
        live.heard("bundle-installed")
    assert verdict(door, picture, site) == "revoked"


def test_a_lockdown_that_no_door_has_is_not_called_in_force(site, stopped, command):
    for said in (command("lockdown", site.path, status=1), command("status", site.path)):
        assert "in force" not in said and re.search("ot confirmed (by|at:) main", said)


def test_a_removed_door_admits_no_one(site, broker, door, command, card):
    with running(door):
        assert "Removed main" in command("remove-door", site.path, "main", "--yes")
    assert verdict(door, card("ann"), site) == "wrong-door"


def test_a_broker_that_hangs_holds_up_neither_a_revocation_nor_a_card(site, stopped, door, command, card, monkeypatch):
    monkeypatch.setattr(exchange, "CONNECT_SECONDS", 0.1)
    picture = card("bob").mean(axis=2).astype("uint8")
    with socket.create_server(("127.0.0.1", stopped.port)), running(door, lambda: Camera(lambda: picture)) as live:
        assert "does not answer" in command("revoke", site.path, "ann", status=1)
        live.heard("unlock")
        assert "fault" not in [event.kind for event in live.events]  # The link is still in its handshake.


def test_no_event_is_lost_or_doubled_when_the_broker_and_the_door_are_killed(site, broker, door, command):
    door.config_file.write_text(door.config_text().replace("# exit", "exit"))
    fill_log(door, 2 * report.EVENTS_IN_AN_ANSWER + 10)
    arguments = [*DOOR_PROGRAM, "run", door.path, "--mock-pins"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "camera failing" in command("status", site.path)
            assert len(stored(site)) > 2 * report.EVENTS_IN_AN_ANSWER + 10
            broker.kill()
            print("exit", file=process.stdin, flush=True)
            next(line for line in process.stdout if "unlock" in line)
        finally:
            process.kill()
    broker.start()
    with running(door):
        listing = command("log", site.path, "--all")
        assert stored(site) == [event.number for event in read_log(door.log_file)]
    assert (listing.count("exit-request"), listing.count("started")) == (1, 2)


def test_an_old_bundle_and_junk_change_nothing_and_cost_the_log_one_line(site, liar, door, command, card):
    picture, old, key = card("ann"), door.bundle_file.read_bytes(), door.key()
    with running(door) as live:
        command("revoke", site.path, "ann")
        new = door.bundle_file.read_bytes()
        for number, junk in enumerate([old, b"junk", new[:-1] + bytes([new[-1] ^ 1]), liar.next("report"), old]):
            liar.say("bundle", junk)
            liar.say("call", junk)
            liar.say(
                "call", seal_sync_request(SyncRequest(nonce := bytes([number]), {}), key)
            )  # To know that it has got this far.
            liar.next("report", lambda data, nonce=nonce: data and open_report(data, key).answer.nonce == nonce)
    assert door.bundle_file.read_bytes() == new and verdict(door, picture, site) == "revoked"
    refusals = [event.detail for event in live.events if event.kind == "bundle-refused"]
    assert len(refusals) == 1 and "older" in refusals[0]
    assert not any(each.state for each in live.relay.states)


def test_a_replayed_or_reflected_report_confirms_nothing_and_is_no_answer(site, liar, door, command, impatient):
    fill_log(door, 3)
    with running(door):
        assert " OK" in command("status", site.path)
        recording = liar.next("report")
    assert open_report(recording, door.key()).answer and b"a secret" not in recording
    forged = seal_report(Report(time=0, held=(2**62,)), replace(door.key(), secret=bytes(32)))
    absurd = seal_report(Report(time=0, events=(Event(Kind.LOCK, 0, True, 2**63),)), door.key())
    for lie in (recording, forged, absurd, liar.next("call")):
        liar.say("report", lie)
        with impatient():
            assert "Not confirmed by main" in command("revoke", site.path, "ann", status=1)
    liar.say("report", recording)
    with impatient():
        assert re.search("needs its new one .* NO ANSWER", command("status", site.path))


def test_a_forged_acknowledgement_is_not_believed(liar, door):
    fill_log(door, 5)
    key, name = door.key(), report.full_report(door).log
    liar.say("call", seal_sync_request(SyncRequest(b"forged", {name: 5}), replace(key, secret=bytes(32))))
    with running(door):
        sent = open_report(liar.next("report"), key)
    assert sent.after == 0 and sent.events[0].number == 1


def test_a_restored_site_keeps_its_broker_and_gets_back_events_and_revocations(
    site, liar, door, command, tmp_path, monkeypatch, quick_encryption
):
    command("backup", site.path, tmp_path / "backup", input="a passphrase\n")
    fill_log(door, 5)
    with running(door):
        command("revoke", site.path, "ann")
        assert open_sync_request(
            liar.next("call", lambda data: data and open_sync_request(data, door.key()).received), door.key()
        )
        command("restore", tmp_path / "backup", again := tmp_path / "again", input="a passphrase\n")
        assert command("log", again).count("a secret") == 5
    assert [" live\n" in command("show", again, name) for name in ("ann", "bob")] == [False, True]
    with Site.open(again) as restored:
        assert restored.door_folder("main").certificate() == door.certificate()
    assert (again / "broker/passwords").read_text() == (site.path / "broker/passwords").read_text()


def admitted(site, login, certificate=None):
    broker = broker_of(site)
    try:
        Connection(address_of(broker), certificate or broker.certificate, login, ["any"]).close()
    except LinkError as error:
        return str(error)
    return True


@pytest.mark.parametrize("ending", ["add-door {} back --replace", "stolen {} back --yes", "remove-door {} back --yes"])
def test_a_door_gains_and_loses_its_login(site, broker, command, impatient, ending):
    needs_reload = not broker_of(site).built_in
    assert ("reload mosquitto" in command("add-door", site.path, "back")) == needs_reload
    assert site.door_folder("back").config().mqtt.port == broker.port
    broker.reload()
    login = login_of(site, "back")
    until(lambda: admitted(site, login) is True)
    with impatient():
        if "remove" in ending:  # The door is not there to confirm its last bundle.
            command("remove-door", site.path, "back", "--yes", status=1)
        assert ("reload mosquitto" in command(*(word.format(site.path) for word in ending.split()))) == needs_reload
    broker.reload()
    until(lambda: "refuses the login" in str(admitted(site, login)))
    assert admitted(site, login_of(site, "main" if "remove" in ending else "back")) is True


def test_the_broker_wants_a_password_and_a_door_wants_the_certificate(site, broker):
    login = login_of(site, "main")
    assert "refuses the login" in admitted(site, Login(login.user, "guess"))
    assert "refuses the login" in admitted(site, Login(None, None))
    assert "site's certificate" in admitted(site, login, new_certificate("127.0.0.1")[0])
    assert login.password not in site.door_folder("main").config_text() + (broker.files / "passwords").read_text()


def test_a_door_can_neither_hear_nor_speak_for_another(site, stopped, door, command, request):
    command("add-door", site.path, "back")
    liar = request.getfixturevalue("liar")
    with closing(Party(site, login_of(site, "back"), door)) as neighbour:
        liar.say("bundle", b"for main")
        for subject in ("bundle", "call", "order", "report"):
            neighbour.say(subject, b"from back")
        liar.say("bundle", b"last")
        assert liar.next("bundle", lambda data: data == b"last") and not liar.heard
        neighbour.say("report", b"after all that")
        assert not neighbour.heard


def test_neither_a_retained_message_nor_a_will_gets_past_the_rules(site, stopped, door, command, request):
    command("add-door", site.path, "back")
    liar, login = request.getfixturevalue("liar"), login_of(site, "back")
    liar.say("bundle", b"kept for main")
    with closing(Party(site, login, door)) as neighbour:
        neighbour.say("report", b"a round trip")
        assert not neighbour.heard
    dying = Client(CallbackAPIVersion.VERSION2)
    dying.username_pw_set(login.user, login.password)
    dying.will_set(liar.topic("call"), b"a will", retain=True)
    dying.tls_set(stopped.files / "broker.crt")
    dying.connect("127.0.0.1", stopped.port)
    until(lambda: dying.loop(0.01) or dying.is_connected())
    dying.socket().close()
    with closing(Party(site, login_of(site, "main"), door)) as own:
        assert own.next("bundle") == b"kept for main"
        own.say("report", b"a round trip")
        assert not own.heard


def test_the_broker_hangs_up_on_a_stranger_with_a_huge_packet(site, broker):
    context = ssl.create_default_context(cafile=broker.files / "broker.crt")
    with (
        context.wrap_socket(
            socket.create_connection(("127.0.0.1", broker.port), 5), server_hostname="127.0.0.1"
        ) as wire,
        suppress(ConnectionError, ssl.SSLError),
    ):
        wire.sendall(publish_header(0x10, 2**28 - 1) + b"\0\4MQTT\4\2\0\0\xff\xff")
        assert wire.recv(100) == b""


REMOTE = '[[door]]\nname = "main"\nremote = true'


def test_a_door_is_unlocked_held_and_locked_from_afar(site, broker, door, command, apply):
    door.config_file.write_text(door.config_text().replace("strike_seconds = 3", "strike_seconds = 0.1"))
    with running(door) as live:
        assert "does not let main" in command("unlock", site.path, "main", status=2)
        apply(REMOTE)
        assert "has unlocked" in command("unlock", site.path, "main")
        assert live.heard("remote-unlock").detail == f"by {site.author}" and live.heard("lock")
        if site.local(site.now() + 120).date() == site.today():
            command("unlock", site.path, "main", "--until", "23:59")
            assert live.relay.state
        command("unlock", site.path, "main", "--lock")
        assert not live.relay.state
        with closing(Party(site, login_of(site, "main"), door)) as newcomer:
            newcomer.say("report", b"a round trip")
            assert newcomer.next("call") and newcomer.topic("order") not in newcomer.heard
        command("lockdown", site.path)
        assert "lockdown" in command("unlock", site.path, "main", status=2) and not live.relay.state


def test_a_broker_that_replays_delays_or_forges_an_order_opens_nothing(site, liar, door, command, apply, monkeypatch):
    key = door.key()

    def challenge(nonce):
        liar.say("call", seal_sync_request(SyncRequest(nonce, {}), key))
        return open_report(
            liar.next("report", lambda data: data and open_report(data, key).answer.nonce == nonce), key
        ).answer.challenge

    def order(challenge, root=None):
        return seal_order(RemoteOrder(key.door, challenge, b"id", Deed.UNLOCK, "Eve"), key, root or site.vault.root)

    with running(door) as live:
        apply(REMOTE)
        command("unlock", site.path, "main")
        liar.say("order", liar.next("order"))
        liar.say("order", order(challenge(b"1"), root=bytes(32)))
        late = order(challenge(b"2"))
        with monkeypatch.context() as patch:
            patch.setattr(challenges, "VALID_SECONDS", 1e-9)
            liar.say("order", late)
            challenge(b"3")
        command("unlock", site.path, "main", "--lock")
        assert [each.kind for each in live.events if each.code and "order" in each.code] == [
            "remote-unlock",
            "remote-lock",
        ]


def publish_header(kind, length):
    digits = [length >> shift & 127 for shift in (0, 7, 14, 21)]
    return bytes([kind, *(digit | 128 for digit in digits[:3]), digits[3]])


@pytest.mark.parametrize(
    ("junk", "most"),
    [
        (lambda n: publish_header(0x30, 2**28 - 1) + bytes(2**20), 20),
        (lambda n: publish_header(0x34, 2**20) + b"\0\1t" + n.to_bytes(2) + bytes(2**20 - 5), 60),
        (lambda n: b"\x30\x03\x00\x01\xff" + b"\x30\x01\x00", 60),
        (lambda n: b"\x32\x05\0\1t" + n.to_bytes(2), 1),
        (lambda n: b"\xc0\0", 1),
        (lambda n: b"\x20\x02\0\0", 1),
    ],
    ids=["a huge packet", "never released", "malformed", "to be acknowledged", "pings", "more greetings"],
)
def test_a_connection_is_dropped_before_junk_fills_the_memory(site, stopped, junk, most):
    with scripted(site, stopped, map(junk, range(1, 100))) as (connection, sent), pytest.raises(LinkError):
        until(lambda: connection.poll(0.01))
    assert sum(sent) < most * 2**20


def test_a_healthy_link_outlasts_weeks_of_keep_alives_acknowledgements_and_small_messages(site, stopped):
    hour = b"\xd0\0" * 120 + (b"\x40\x02\0\1" + b"\x30\x04\0\1ux" + b"\x31\x03\0\1u") * 12
    with scripted(site, stopped, [hour * 24] * 14 + [b"\x30\x06\0\1tend"]) as (connection, _):
        while not (arrived := connection.poll(1)):
            pass
    assert arrived == {"t": b"end"}


@contextmanager
def scripted(site, stopped, script):
    """Yield a connection to a broker that greets it and then sends `script`, and the sizes of what has been sent."""
    context, sent = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    context.load_cert_chain(stopped.files / "broker.crt", stopped.files / "broker.key")

    def serve():
        with suppress(OSError), context.wrap_socket(server.accept()[0], server_side=True) as line:
            line.recv(1000)
            line.sendall(b"\x20\x02\0\0")
            for data in script:
                line.sendall(data)
                sent.append(len(data))
            while line.recv(1000):
                pass

    with socket.create_server(("127.0.0.1", stopped.port)) as server:
        (thread := threading.Thread(target=serve, daemon=True)).start()
        broker = broker_of(site)
        with closing(Connection(address_of(broker), broker.certificate, site_login(broker), ["t"])) as connection:
            yield connection, sent
        thread.join()


def test_a_missing_library_is_named_and_stops_no_revocation(site, stopped, door, command, monkeypatch):
    for name in (exchange.__name__, mqtt.__name__, Connection.__module__):
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "paho.mqtt.client", None)
    assert '".[mqtt]"' in command("run", door.path, "--mock-pins", program=door_main, status=2)
    assert '".[mqtt]"' in (said := command("revoke", site.path, "ann", status=1)) and "is revoked" in said
