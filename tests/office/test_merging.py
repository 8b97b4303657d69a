"""What two copies of a site make of each other's bundles. The random histories found each of these faults."""

import shutil

import pytest

from badgegate_door.storage.report import full_report
from badgegate_door.storage.usb import exchange
from badgegate_office.operations import people
from badgegate_office.operations.doors import export_bundles
from badgegate_office.operations.records import read_events
from badgegate_office.operations.status import BundleState, site_status
from badgegate_office.registry.holders import find
from badgegate_office.registry.site import Site
from badgegate_office.sync.reports import ReportReader


@pytest.fixture
def walk(door, tmp_path):
    """A function that takes a site's stick to the door and back."""

    def walk(site):
        export_bundles(site, stick := tmp_path / "stick")
        exchange(door, stick, clock_trusted=True)
        read_events(site, [stick])

    return walk


def test_a_report_that_answers_no_request_still_shows_that_a_door_has_another_copys_bundle(site, door, walk, tmp_path):
    walk(site)
    assert site_status(site).doors[0].bundle is BundleState.CURRENT
    with Site.open(shutil.copytree(site.path, tmp_path / "copy")) as copy:
        people.suspend(copy, "ann")
        walk(copy)
    retained = full_report(door, offered=door.bundle())
    ReportReader(site).take("main", retained, live=False)
    assert site_status(site).doors[0].bundle is BundleState.UNKNOWN


def test_a_pin_that_no_door_asked_for_is_not_disputed_with_the_one_that_replaced_it(site, walk, tmp_path):
    people.set_pin(site, "ann", "1111")
    with Site.open(shutil.copytree(site.path, tmp_path / "copy")) as copy:
        people.set_pin(site, "ann", "2222")
        walk(site)
        walk(copy)
        assert find(copy, "ann").pin == find(site, "ann").pin[:16]
