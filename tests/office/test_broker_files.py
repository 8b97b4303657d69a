"""A person's own logins and rules in the broker's files."""

from badgegate_office.sync import mosquitto
from rig import login_of

LOGIN = b"# Caf\xe9\nhome-assistant:$7$101$c2FsdA==$aGFzaA==\n"
RULES = "user home-assistant\ntopic read badgegate/+/report\n"


def test_own_logins_and_rules_outlast_changes_of_doors_and_a_restore(site, command, tmp_path, quick_encryption):
    command("mqtt", site.path, "localhost", "--mosquitto")
    passwords, access = site.path / "broker/passwords", site.path / "broker/access"
    passwords.write_bytes(LOGIN + passwords.read_bytes())
    access.write_text(rules := f"{access.read_text()}\n{RULES}")
    command("add-door", site.path, "lab")
    replaced = login_of(site, "lab").user
    command("add-door", site.path, "lab", "--replace")
    assert passwords.read_bytes().endswith(LOGIN) and access.read_text() == rules
    users = [line.partition(b":")[0].decode() for line in passwords.read_bytes().removesuffix(LOGIN).splitlines()]
    assert sorted(users) == [login_of(site, "lab").user, login_of(site, "main").user, "site"]
    assert replaced not in users

    command("backup", site.path, tmp_path / "backup", input="a passphrase")
    command("restore", tmp_path / "backup", tmp_path / "again", input="a passphrase")
    assert (tmp_path / "again/broker/passwords").read_bytes() == passwords.read_bytes()
    assert (tmp_path / "again/broker/access").read_text() == rules


def test_the_login_of_a_door_that_has_gone_goes_even_if_it_was_edited():
    assert mosquitto.passwords([], "back-gate-0123456789abcdef:$6$other\nsite:old\nsite2:kept\n") == "site2:kept\n"


def test_missing_rules_of_the_site_come_back_once():
    assert mosquitto.access() == mosquitto.ACCESS
    assert (fixed := mosquitto.access(RULES)) == f"{RULES}\n{mosquitto.ACCESS}" == mosquitto.access(fixed)
