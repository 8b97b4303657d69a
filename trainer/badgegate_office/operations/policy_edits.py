"""Keeping policy.toml and the console from overwriting each other.

The console changes nothing while the file has edits that have not been applied. It marks the file with a number each
time, so that a copy which was open in an editor meanwhile is known by its older mark.
"""

import difflib
import hashlib
import re
from contextlib import suppress

from badgegate.errors import BadgegateError, ErrorCode, SiteError
from badgegate_host import files
from badgegate_host.terminal import explain
from badgegate_host.toml_edits import edit_document
from badgegate_office.config.policy_file import PolicyFile
from badgegate_office.registry import audit, policies
from badgegate_office.registry.site import POLICY, Site, parse_policy
from badgegate_office.sync.merge.rules import replace_policy_file

_MARK = re.compile(r"^# Change (\d{1,9}) in the console\..*\n", re.MULTILINE)


def applied_text(site: Site) -> str:
    return next(iter(policies.in_force(site)), "")


def policy_is_edited(site: Site) -> bool:
    with suppress(BadgegateError, OSError):
        return not applied_text(site) or parse_policy(_file_text(site)) != site.policy
    return True


def unapplied_edits(site: Site) -> list[str]:
    """Return the lines by which policy.toml differs from the applied policy, or why it cannot be read."""
    try:
        return between(applied_text(site), _file_text(site)) if policy_is_edited(site) else []
    except (BadgegateError, OSError) as error:
        return [explain(error)]


def discard_edits(site: Site) -> None:
    """Put the applied policy in policy.toml again. What was there is kept beside it."""
    with site.transaction():
        if not (text := applied_text(site)):
            raise SiteError("the site has no applied policy to go back to; apply the file")
        replace_policy_file(site, text)
        audit.record(site, "discard-policy-edits")


def version_of(site: Site) -> str:
    """Return a text that changes whenever the applied policy does."""
    return hashlib.sha256(applied_text(site).encode()).hexdigest()


def edits_for(site: Site, wanted: PolicyFile) -> list[str]:
    """Return the lines that would go and come, if this policy were applied."""
    return between(text := applied_text(site), edit_document(text, wanted, POLICY)) if applied_text(site) else []


def revised(site: Site, wanted: PolicyFile, version: str) -> str:
    """Return the text of policy.toml with this policy and the next mark. Its comments stay."""
    if version != version_of(site):
        problem = "someone else has changed the rules meanwhile; review your change again"
        raise SiteError(problem, ErrorCode.CHANGED_MEANWHILE)
    if policy_is_edited(site):
        problem = f"{POLICY} has edits that have not been applied; apply or discard them first"
        raise SiteError(problem, ErrorCode.CHANGED_MEANWHILE)
    mark = (
        f"# Change {_mark(applied_text(site)) + 1} in the console. Keep this line, which shows that the file has it.\n"
    )
    return mark + edit_document(_MARK.sub("", _file_text(site)), wanted, POLICY)


def require_current(site: Site, text: str) -> None:
    if _mark(text) < _mark(applied_text(site)) and parse_policy(text) != site.policy:
        problem = f"the console has changed the rules since this {POLICY} was opened, and applying it would undo that"
        raise SiteError(problem, ErrorCode.POLICY_OUTDATED)


def between(before: str, after: str) -> list[str]:
    """Return the lines that have gone and come, without comments."""
    old, new = (
        [line for each in text.splitlines() if (line := each.strip()) and line[0] != "#"] for text in (before, after)
    )
    lines = list(difflib.unified_diff(old, new, n=0))[2:]  # The first two name the files.
    return [line for line in lines if not line.startswith("@@")]


def _mark(text: str) -> int:
    return int(found[1]) if (found := _MARK.search(text)) else 0


def _file_text(site: Site) -> str:
    return files.read_text(site.path / POLICY)
