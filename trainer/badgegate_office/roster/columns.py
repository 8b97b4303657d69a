"""What each column of a roster means."""

# ruff: noqa: SIM905 - lists of headings are easier to read without quotes

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum

from badgegate.errors import ConfigError, ErrorCode
from badgegate_office.config.names import folded
from badgegate_office.roster.dates import readings


class Field(StrEnum):
    ID = "id"
    NAME = "name"
    FIRST_NAME = "first-name"
    LAST_NAME = "last-name"
    PHOTO = "photo"
    ROLE = "role"
    GROUPS = "groups"
    STARTS = "starts"
    EXPIRES = "expires"
    LEAVES = "leaves"
    ENABLED = "enabled"
    DISABLED = "disabled"
    FRAME = "frame"
    IGNORE = "ignore"


_PEOPLE = "staff employee student pupil member worker person personnel payroll badge card user admission"
HEADINGS: dict[Field, list[str]] = {
    Field.ID: [
        "id",
        *(who + what for who in _PEOPLE.split() for what in ("id", "number", "no", "num", "code")),
        *["idnumber", "upn", "userprincipalname", "username", "emailaddress", "primaryemail", "workemail", "email"],
    ],
    Field.NAME: ["fullname", "displayname", "name", *(f"{who}name" for who in _PEOPLE.split()[:6])],
    Field.FIRST_NAME: "preferredfirstname firstname givenname forename forenames legalfirstname first".split(),
    Field.LAST_NAME: "preferredlastname lastname surname familyname legallastname legalsurname last".split(),
    Field.PHOTO: "photo photofile photopath photofilename picture image".split(),
    Field.ROLE: "role jobtitle position employeetitle businesstitle".split(),
    Field.GROUPS: "groups group accessgroups accessgroup".split(),
    Field.STARTS: """starts start startdate firstday validfrom hiredate dateofhire employeehiredate employmentstartdate
        contractstart contractstartdate joiningdate dateofjoining admissiondate dateofadmission""".split(),
    Field.EXPIRES: "expires expiry expirydate expiration expirationdate validuntil validto".split(),
    Field.LEAVES: """leaves end enddate leavingdate dateofleaving leavedate lastday lastworkingday lastdayworked
        terminationdate dateoftermination employeeleavedatetime employmentenddate contractend contractenddate exitdate
        separationdate withdrawaldate""".split(),
    Field.ENABLED: """accountenabled enabled active isactive status employeestatus employmentstatus
        accountstatus employmentstate workerstatus""".split(),
    Field.DISABLED: "disabled accountdisabled suspended blocksignin blockcredential inactive".split(),
    Field.FRAME: ["frame"],
}
"""For each field, in order of preference. Letter case, spaces, punctuation and a remark in brackets do not count."""

Columns = dict[Field, list[int]]
_MAY_REPEAT = (Field.LEAVES, Field.ENABLED, Field.DISABLED)
"""Every such column counts, and the strictest wins."""
_OWN_LIST = {"id", "number", "state", "expires"}
"""In the office's own list of people, `state` is no part of an address."""
_ENDING = re.compile(
    r"leav|left|terminat|\bend|until|expir|exit|finish|depart(?!m)|resign|retire|separat|withdr|graduat|last ?day"
    r"|austritt|sortie|\bfin\b|baja|uitdienst"
)
_REMARK = re.compile(r"(?<=\w)\s*[\[(].*[\])]\s*$")
_OF_FORM = re.compile(r"yy|jj|aaaa|utc|required|optional|read only|if any|if known")
YES = {"true", "yes", "y", "1", "x", "wahr", "vrai"}
STOPPED = {"inactive", "disabled", "suspended", "terminated", "left", "leaver", "archived", "revoked", "withdrawn"}
STOPPED |= {"retired", "expired", "resigned", "dismissed", "deceased", "former"}
_HARMLESS = re.compile(r"birth|\bdob\b|sign.?in|log.?[io]n|creat|modif|updat|password|sync")


def heading(cell: str) -> str:
    """Return a heading's letters and digits. A remark in brackets counts if it may change what a last day means."""
    whole = folded(cell[:100])
    bare = "".join(filter(str.isalnum, _REMARK.sub("", whole)))
    remark = _REMARK.search(whole)
    if remark and bare in (*HEADINGS[Field.LEAVES], *HEADINGS[Field.EXPIRES]) and not _OF_FORM.search(remark[0]):
        return "".join(filter(str.isalnum, whole))
    return bare


def is_own_list(header: Sequence[str]) -> bool:
    return set(map(heading, header)) >= _OWN_LIST


def parse_choice(text: str) -> tuple[str, Field]:
    """Read a person's choice for one column, such as `Pupil ref=id`."""
    cell, _, field = text.rpartition("=")
    if not heading(cell) or (field := field.strip().lower()) not in list(Field):
        raise ConfigError(f"{text!r} is not of the form HEADING=FIELD; the fields are {', '.join(Field)}")
    return heading(cell), Field(field)


def columns_of(header: Sequence[str], rows: Sequence[Sequence[str]], chosen: Mapping[str, str]) -> Columns:
    """Return where each field is. A column that a person has chosen comes first, and an empty one last."""
    headings = [heading(cell) for cell in header]
    chosen = ({"state": Field.ENABLED} if is_own_list(header) else {}) | dict(chosen)
    found: Columns = {}
    for field, known in HEADINGS.items():
        names = [each for each in headings if chosen.get(each) == field]
        names += [each for each in known if each in headings and each not in chosen]
        places = [at for name in dict.fromkeys(names) for at, each in enumerate(headings) if each == name]
        if places and field not in _MAY_REPEAT:
            places = [next((at for at in places if any(_cells(rows, at))), places[0])]
        if places:
            found[field] = places
    return found


def names_someone(columns: Columns) -> bool:
    return Field.NAME in columns or {Field.FIRST_NAME, Field.LAST_NAME} <= columns.keys()


def check(header: Sequence[str], rows: Sequence[Sequence[str]], columns: Columns, chosen: Mapping[str, str]) -> None:
    """Raise ConfigError if a needed column is missing, or one that may hold leaving dates is not understood."""
    headings = [heading(cell) for cell in header]
    if missing := [
        name for name, found in (("id", Field.ID in columns), ("name", names_someone(columns))) if not found
    ]:
        known = ", ".join(repr(cell[:40]) for cell in header[:30] if cell.strip())
        problem = f"it has no column headed {' or '.join(missing)}; its headings are {known or 'missing'}"
        raise ConfigError(problem, ErrorCode.UNKNOWN_COLUMN)
    for field, (at, *_) in columns.items():
        if field not in _MAY_REPEAT and headings.count(headings[at]) > 1:
            raise ConfigError(f"it has two columns headed {header[at].strip()[:40]!r}; rename or delete one")
    for at in unused(header, columns):
        if headings[at] not in chosen and _may_tell_of_leaving(header[at], _cells(rows, at)):
            problem = f"the column {header[at].strip()[:40]!r} may say who leaves or when, and is not understood"
            raise ConfigError(problem, ErrorCode.UNKNOWN_COLUMN)


def unused(header: Sequence[str], columns: Columns) -> list[int]:
    used = {at for places in columns.values() for at in places}
    return [at for at, cell in enumerate(header) if heading(cell) and at not in used]


def _may_tell_of_leaving(title: str, cells: Sequence[str]) -> bool:
    """Return whether a column marks leavers, or holds dates that its heading does not say are of something else."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", title[:100]).casefold()
    filled = [cell for cell in cells if cell][:20]
    marks = {cell.casefold() for cell in cells}
    if marks & (STOPPED - {"left", "expired"}):
        return True
    if _ENDING.search(words):
        return any(map(readings, filled)) or bool(marks & YES and not _HARMLESS.search(words))
    dates = [cell for cell in filled if not cell.isdecimal() and readings(cell)]
    return 2 * len(dates) > len(filled) and not _HARMLESS.search(words)


def _cells(rows: Sequence[Sequence[str]], at: int) -> list[str]:
    return [row[at].strip() for row in rows if at < len(row)]
