"""The main jobs, done in Chromium as an operator would do them."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from badgegate.formats.events import Event, Kind
from badgegate.formats.reports import Report
from badgegate_office.operations import people
from badgegate_office.registry import events
from badgegate_office.registry.holders import all_holders, card_files, find
from badgegate_office.registry.site import Site
from badgegate_office.sync.reports import ReportReader
from served import PASSWORD, serving

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory, portrait):
    """Its camera shows a drawn face, and it can look up no other host."""
    Image.fromarray(portrait(3)).resize((576, 720)).save(
        film := tmp_path_factory.mktemp("camera") / "face.mjpeg", "JPEG", quality=95
    )
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={film}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=[*flags, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        )


@pytest.fixture
def tab(browser):
    """A tab whose scripts must not fail, nor break the content policy."""
    faults, tab = [], browser.new_page()
    tab.on("pageerror", faults.append)
    tab.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    tab.on("dialog", lambda dialog: dialog.accept())
    yield tab
    tab.close()
    assert not faults


@pytest.fixture
def visit(console, tab):
    tab.goto(console.first_link())
    tab.get_by_label("Your name").fill("Amara")
    tab.get_by_label("Choose a password").fill(PASSWORD)
    click(tab, "Come in")
    expect(tab.get_by_role("heading", name="Today")).to_be_visible()
    return lambda address: tab.goto(console.address + address)


def click(tab, name):
    tab.get_by_role("button", name=name, exact=True).or_(tab.get_by_role("link", name=name, exact=True)).last.click()


def shows(tab, text):
    expect(tab.get_by_role("main")).to_contain_text(text)


def test_from_nothing_to_printed_cards(tab, tmp_path, portrait, quick_training):
    (folder := tmp_path / "export").mkdir()
    (folder / "staff.csv").write_text("Ref,Name,Leaving date\n1,Ann One,\n2,Bob Two,soon\n")
    for seed, name in ((1, "1.jpg"), (2, "bob two.JPG")):
        Image.fromarray(portrait(seed)).save(folder / name, "JPEG", quality=95)
    with serving(tmp_path / "new") as listening:
        tab.goto(listening.console.first_link())
        for label, text in (("Organisation", "Hill School"), ("Your name", "Amara"), ("Choose a password", PASSWORD)):
            tab.get_by_label(label).fill(text)
        click(tab, "Make the site")
        click(tab, "Import people")
        tab.get_by_label("Choose files").set_input_files(list(folder.iterdir()))
        click(tab, "See what would change")
        tab.get_by_role("combobox", name="Ref").select_option("id")
        click(tab, "Check again")
        shows(tab, "'soon' is not a date")
        tab.get_by_role("textbox", name="Leaving date").fill("")
        click(tab, "Check again")
        shows(tab, "2 cards would be issued")
        click(tab, "Apply")
        click(tab, "Print the cards")
        click(tab, "Print the waiting cards")
        link = tab.get_by_role("link", name=".pdf").get_attribute("href")
        assert tab.request.get(listening.console.address + link).body().startswith(b"%PDF")
    with Site.open(tmp_path / "new") as site:
        assert [(each.name, each.card.printed) for each in all_holders(site)] == [("Ann One", True), ("Bob Two", True)]


def test_a_visitor_by_webcam(visit, tab, site):
    visit("/visitors")
    tab.get_by_label("Name").fill("Vi Guest")
    tab.get_by_label("Who they are visiting").fill("Ann")
    click(tab, "Use the camera")
    click(tab, "Take the photo")
    click(tab, "Issue the card")
    expect(tab.get_by_alt_text("The card", exact=True)).to_be_visible()
    assert [(each.name, each.host) for each in all_holders(site) if each.visitor] == [("Vi Guest", "Ann")]


def test_a_person_with_a_dragged_frame_whose_photo_outlasts_a_mistake(
    visit, tab, site, tmp_path, portrait, card, reason
):
    Image.fromarray(portrait(3)).save(photo := tmp_path / "cy.png")
    visit("/people/new")
    tab.get_by_role("textbox", name="Name").fill("Cy New")
    tab.get_by_role("textbox", name="Id").fill("ann")
    tab.get_by_label("Choose a file").set_input_files(photo)
    tab.locator("canvas").drag_to(
        tab.locator("canvas"), source_position={"x": 90, "y": 90}, target_position={"x": 96, "y": 93}
    )
    expect(tab.get_by_alt_text("as it will be printed")).to_be_visible()
    frame = tab.locator("[name=frame]").input_value()
    click(tab, "Issue the card")
    shows(tab, "That is the id of Ann")
    assert tab.locator("[name=frame]").input_value() == frame != ""
    tab.get_by_role("textbox", name="Id").fill("cy")
    click(tab, "Issue the card")
    shows(tab, "ready to print")
    assert reason(picture := card("cy")) == "ok"
    click(tab, "Revoke")
    shows(tab, "Not yet at main")
    assert reason(picture) == "revoked"


def test_hours_are_dragged_on_the_grid(visit, tab, site):
    visit("/access")
    tab.get_by_label("Some hours").check()
    cells = tab.locator(".rule .week i")
    cells.nth(16).drag_to(cells.nth(4 * 48 + 35))
    click(tab, "See what would change")
    shows(tab, "becomes mon-fri 08:00-18:00")
    click(tab, "Apply")
    shows(tab, "The rules have been applied")
    assert site.policy.allow[0].hours == ("mon-fri 08:00-18:00",)


def test_a_guard_gets_the_doors_verdict_with_the_name(visit, tab, site, tmp_path):
    revoked = shutil.copy(card_files(site, "bob")[0], tmp_path)
    people.revoke(site, "bob")
    visit("/check")
    tab.get_by_label("Choose a picture").set_input_files(card_files(site, "ann")[0])
    expect(tab.locator(".verdict.good")).to_contain_text("Ann Example")
    tab.get_by_label("Choose a picture").set_input_files(revoked)
    expect(tab.locator(".verdict.bad")).to_contain_text("revoked")


def test_events_appear_as_they_happen_and_people_as_they_are_typed(visit, tab, site):
    events.add(site, "main", "log", [Event(Kind.GRANTED, site.clock(), True, 1, find(site, "bob").number)])
    expect(tab.locator("#events")).to_contain_text("Bob Sample", timeout=8000)
    visit("/people")
    tab.get_by_role("searchbox").fill("teach")
    expect(tab.locator(".tiles b")).to_have_text(["Ann Example"])


def test_a_tick_in_the_roll_call_is_stored(visit, tab, site, apply):
    apply('[[door]]\nname = "main"\ndirection = "entry"')
    passage = Event(Kind.GRANTED, site.clock(), True, 1, find(site, "bob").number)
    ReportReader(site).take("main", Report(time=site.clock(), log="log", events=(passage,)))
    visit("/inside")
    tab.get_by_role("checkbox", name="Bob Sample").check()
    shows(tab, "1 person inside, of whom 0 not yet counted")
    visit("/inside/screen")
    expect(tab.locator(".verdict.good")).to_contain_text("Bob Sample")


def test_axe_finds_nothing_serious_on_any_page(visit, tab, site, ann):
    events.add(site, "main", "log", [Event(Kind.FORCED_OPEN, site.clock(), True, 1)])
    parts = [each.get_attribute("href") for each in tab.locator("header nav a").all()]
    inner = [
        ann,
        f"{ann}/edit",
        "/people/new",
        "/doors/at/main",
        "/access/ask?who=ann&door=main",
        "/account",
        "/nowhere",
    ]
    found = {}
    for address in [
        *parts,
        *inner,
        "/settings/operators",
        "/settings/keys",
        "/settings/alerts",
        "/inside/screen",
        "/settings/records",
    ]:
        visit(address)
        violations = Axe().run(tab).response["violations"]
        found |= {
            (address, each["id"]): each["nodes"][0]["html"]
            for each in violations
            if each["impact"] in ("serious", "critical")
        }
    assert len(parts) >= 12 and not found
