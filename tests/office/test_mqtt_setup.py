"""What MQTT does that needs no running broker."""

import re
import subprocess
import sys

import pytest

from badgegate.formats.events import Event, Kind
from badgegate.formats.reports import LiveStatus, Report
from badgegate_office.registry.broker import broker_of
from badgegate_office.registry.events import received
from badgegate_office.sync import mosquitto
from badgegate_office.sync.reports import ReportReader
from rig import door_folder, login_of


def test_the_site_acknowledges_nothing_past_a_hole(site):
    def take(after, *numbers):
        events = tuple(Event(Kind.LOCK, 1, True, number) for number in numbers)
        report = Report(time=1, log="log", events=events, after=after, answer=LiveStatus(b"", False))
        ReportReader(site).take("main", report, live=True)
        return received(site, "main")["log"]

    assert [take(0, 1, 2), take(4, 5), take(0, 1), take(2, 3, 4, 5), take(5, 9)] == [2, 2, 2, 5, 9]


def test_setting_up_again_keeps_the_certificate_and_off_leaves_door_toml_as_it_was(site, command):
    folder = site.door_folder("main")
    typed = folder.config_text()
    command("mqtt", site.path, "Broker.example.org")
    first = folder.certificate(), login_of(site, "main")
    command("mqtt", site.path, "broker.example.org", "--port", "1884")
    assert (folder.certificate(), login_of(site, "main")) == first and folder.config().mqtt.port == 1884
    command("mqtt", site.path, "broker.example.org", "--renew")
    assert folder.certificate() != first[0] and login_of(site, "main") != first[1]
    assert "listener 1884\n" in mosquitto.configuration(broker_of(site))
    command("mqtt", site.path, "--off")
    assert folder.config_text() == typed and not (site.path / "broker/broker.key").exists()
    assert "HEALTH" not in command("status", site.path)


def test_the_brokers_files_go_where_apparmor_lets_it_read_and_a_linked_site_keeps_its_folder(site, command):
    def folders():
        return set(re.findall(r"file (/.*)/", (site.path / "broker/badgegate.conf").read_text()))

    assert "-t /etc/mosquitto/conf.d/badgegate " in command("mqtt", site.path, "broker.example.org", "--mosquitto")
    assert folders() == {"/etc/mosquitto/conf.d/badgegate"}
    command("mqtt", site.path, "broker.example.org", "--files-at", "/etc/mosquitto/badgegate")
    command("mqtt", site.path, "broker.example.org", "--renew")
    assert folders() == {"/etc/mosquitto/badgegate"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_that_was_typed_by_hand_is_replaced_and_the_rest_kept(site, command, encoding):
    folder = site.door_folder("main")
    typed = "[relay]\npin = 18\nactive_high = true\n [ mqtt ] # old\nhost = 'old'\n[inputs]\nexit = 5"
    folder.config_file.write_text(typed, encoding, newline="\r\n")
    command("mqtt", site.path, "new")
    assert ((config := folder.config()).mqtt.host, config.relay.pin, config.inputs.exit) == ("new", 18, 5)


@pytest.mark.parametrize("host", ["", "host:8883", "mqtts://host", "a b", "10.0.0.256", 'a"\n[relay]', "fe80::1%eth0"])
def test_a_host_that_is_none_is_refused(site, command, host):
    assert "not a host's name" in command("mqtt", site.path, host, status=2)


def test_with_no_link_neither_a_door_nor_a_site_imports_one_or_connects(site, tmp_path):
    script = """if True:
        import sys
        sys.addaudithook(lambda event, given: event in ("socket.connect", "socket.getaddrinfo") and print("NETWORK"))
        from badgegate_door.cli import main as door
        from badgegate_office.cli import main as office
        door(["run", sys.argv[1], "--mock-pins", "--frames", sys.argv[2] + "/cards/ann.png"], standalone_mode=False)
        for command in (["revoke", sys.argv[2], "ann"], ["status", sys.argv[2]]):
            office(command, standalone_mode=False)
        print({"paho", "osdp", "serial"} & set(sys.modules))
    """
    arguments = [sys.executable, "-c", script, door_folder(tmp_path / "plain").path, site.path]
    said = subprocess.run(arguments, capture_output=True, text=True, check=True, stdin=subprocess.DEVNULL).stdout
    assert "stopped" in said and "NETWORK" not in said and said.endswith("set()\n")
