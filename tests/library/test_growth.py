"""What a later release may write, as this one reads it."""

import struct

import cbor2
import pytest
from msgspec.structs import replace

from badgegate.access import AccessRules
from badgegate.formats import cose
from badgegate.formats.bundle import FORMAT, encode_bundle, open_bundle
from badgegate.formats.events import Event
from badgegate.formats.reports import Report, seal_report
from badgegate.policy import Access, HolderStatus, Policy, Situation, Span
from badgegate.verifier import Verifier
from badgegate_door.storage.install import install
from badgegate_door.storage.report import full_report
from rig import KEY, MONDAY_NOON, ROOT, bundle, claims


def grown(change, original, key=KEY, root=ROOT):
    change(fields := cbor2.loads(encode_bundle(original)))
    payload = cbor2.dumps([FORMAT, cbor2.dumps(fields, canonical=True)])
    return key.seal(cose.sign(payload, root, b"badgegate bundle"), "to door")


def with_field(data, **more):
    return cbor2.dumps(cbor2.loads(data) | more, canonical=True)


def wider_holders(fields):
    records = [(1, 0, 2000, 0, 0, 0, 0), (2, 0, 0, 0, 0, 0, 1), (3, 0, 0, 0, 0, 0, 0)]
    fields["holders"] = [30, b"".join(struct.pack(">5IB8xB", *record) for record in records)]


@pytest.mark.parametrize(
    ("change", "others"),
    [
        (lambda fields: fields["optional"].update(greeting=b"hello"), ["ok", "ok"]),
        (lambda fields: fields.update(escorts=[1]), ["unknown-rule"] * 2),
        (lambda fields: fields.update(policies=[with_field(fields["policies"][0], escort=1)]), ["unknown-rule"] * 2),
        (wider_holders, ["unknown-rule", "ok"]),
    ],
    ids=["optional", "bundle", "policy", "holder"],
)
def test_a_revocation_arrives_and_an_unknown_rule_is_never_ignored(change, others):
    rules = AccessRules(open_bundle(grown(change, bundle(holders={1: HolderStatus(cutoff=2000)})), KEY))
    reasons = [rules.decide(claims(holder), MONDAY_NOON, Situation()).reason for holder in (1, 2, 3)]
    assert reasons == ["revoked", *others]


def test_an_unknown_time_zone_refuses_only_those_with_hours():
    access = (Access(1), Access(4, tuple(Span(day, 0, 1440) for day in range(7))))
    rules = AccessRules(replace(bundle(), policy=Policy("Mars/Olympus", access=access)))
    reasons = [rules.decide(claims(groups=groups), MONDAY_NOON, Situation()).reason for groups in (1, 4)]
    assert reasons == ["ok", "outside-hours"] and "time zone" in Verifier(rules).problems[0]


def test_an_unknown_kind_of_model_refuses_only_its_own_cards(site, door, card):
    def add_model(fields):
        fields["models"][2] = cbor2.dumps({"kind": "later"})

    later = replace(door.bundle(), history=(*door.bundle().history, 2**62))
    assert install(door, grown(add_model, later, door.key(), site.vault.root))
    assert Verifier(door.bundle()).verify(card("ann"), site.clock()).granted
    assert full_report(door).faults == ("not-understood",)


def test_a_model_that_fails_its_known_answer_admits_no_one(site, door, card):
    models = {n: replace(each, known_answer=each.known_answer[::-1]) for n, each in door.bundle().models.items()}
    verifier = Verifier(replace(door.bundle(), models=models))
    assert not verifier.verify(card("ann"), site.clock()).granted and "known-answer" in verifier.problems[0]


def test_the_office_keeps_events_and_faults_that_it_does_not_know(site, door, command, tmp_path):
    events = (Event("tailgated", 1e9, True, 1), Event("refused", 1e9, True, 2, reason="no-escort"))
    report = Report(time=site.now(), version="9.0", log="a", events=events, faults=("flooded",))
    version, content = cbor2.loads(door.key().open(seal_report(report, door.key()), "from door"))
    fields, pages = cbor2.loads(content)
    content = cbor2.dumps([fields | {"weather": "wet"}, pages], canonical=True)
    (tmp_path / "main.report").write_bytes(door.key().seal(cbor2.dumps([version, content]), "from door"))
    log = command("log", site.path, tmp_path)
    assert "tailgated" in log and "no-escort" in log
    assert all(word in command("status", site.path) for word in ("9.0", "flooded"))
