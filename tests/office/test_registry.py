"""Kills and races, at chosen moments. `tools/dev stress office` tries real ones, at random."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from badgegate.errors import SiteError
from badgegate_host import files
from badgegate_office.issuing.card_files import is_written, write_card_files
from badgegate_office.issuing.planning import Planner
from badgegate_office.issuing.recording import Recorder
from badgegate_office.issuing.rendering import render
from badgegate_office.issuing.request import renewal
from badgegate_office.operations import people
from badgegate_office.operations.cards import reissue
from badgegate_office.registry.holders import card_files, find
from badgegate_office.registry.site import Site
from badgegate_office.sync.bundles import publish, publishing


def live_cards(site, holder):
    cutoffs = site.door_folder("main").bundle().cutoffs()
    query = "SELECT count(*) FROM cards WHERE holder = ? AND issued >= ?"
    return site.value(query, holder.number, cutoffs.get(holder.number, 0))


def made_for_ann(site):
    ann = find(site, "ann")
    return Recorder(site), render(Planner(site).plan(renewal(site, ann), ann))


def test_a_kill_at_any_step_of_a_reissue_leaves_one_live_recorded_card(site, tmp_path, monkeypatch):
    ann, write, copies = find(site, "ann"), files.write_durably, []
    old = card_files(site, "ann")[0].read_bytes()

    def as_if_killed(statement=""):
        if not statement.startswith(("SELECT", "PRAGMA")):
            copies.append(shutil.copytree(site.path, tmp_path / str(len(copies))))

    monkeypatch.setattr(files, "write_durably", lambda *args, **options: (write(*args, **options), as_if_killed()))
    site.db.set_trace_callback(as_if_killed)
    reissue(site, "ann")
    as_if_killed()
    monkeypatch.undo()
    outcomes = set()
    for copy in copies:
        with Site.open(copy) as after:
            publish(after)
            holder = find(after, "ann")
            assert live_cards(after, holder) == 1
            replaced = holder.card.issued > ann.card.issued
            file = card_files(after, "ann")[0]
            outcomes.add((replaced, file.exists() and file.read_bytes() != old, is_written(after, holder)))
    assert outcomes == {(False, False, True), (True, False, False), (True, True, False), (True, True, True)}


@pytest.mark.parametrize("rival", ["revoke", "reissue"])
def test_of_two_commands_about_one_card_the_later_gives_way(site, command, rival):
    recorder, made = made_for_ann(site)
    command(rival, site.path, "ann")
    with pytest.raises(SiteError, match="meanwhile"), publishing(site):
        recorder.record(made, revive=True)
    assert live_cards(site, find(site, "ann")) == (rival == "reissue")


def test_the_files_of_a_card_that_was_forgotten_meanwhile_are_not_written(site, command):
    recorder, made = made_for_ann(site)
    recorder.record(made, revive=True)
    command("forget", site.path, "ann", "--yes")
    write_card_files(site, made.plan.claims.holder, made.plan.claims.issued, made.files)
    assert not card_files(site, "ann")[0].exists()


def test_revocations_at_once_all_reach_the_bundle(site):
    def revoke(identifier):
        with Site.open(site.path) as own:
            people.revoke(own, identifier)

    with ThreadPoolExecutor() as pool:
        list(pool.map(revoke, ["ann", "bob"] * 3))
    assert [live_cards(site, find(site, each)) for each in ("ann", "bob")] == [0, 0]


@pytest.mark.parametrize(
    ("statement", "cause"), [("PRAGMA user_version = 99", "update Badgegate"), ("DELETE FROM generations", "init")]
)
def test_a_later_or_unfinished_registry_is_refused(site, command, statement, cause):
    site.db.execute(statement)
    assert cause in command("list", site.path, status=2)
