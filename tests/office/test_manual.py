import re

import pytest

import command_reference
from badgegate.errors import ErrorCode
from badgegate.faults import DoorFault, Fault
from badgegate.formats.events import Kind
from badgegate.reasons import Reason

DOCS = command_reference.PAGE.parents[1]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_reference_of_commands_is_their_help():
    assert command_reference.PAGE.read_text("utf-8") == command_reference.page(), "run `tools/dev docs`"


def test_every_link_in_the_manual_leads_somewhere():
    broken = []
    for page in [DOCS.parent / "README.md", *DOCS.rglob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


@pytest.mark.parametrize("codes", [Reason, Kind, Fault, DoorFault, ErrorCode])
def test_every_code_is_documented(codes):
    page = (DOCS / "reference/codes.md").read_text("utf-8")
    assert not [code for code in codes if f"`{code}`" not in page]
