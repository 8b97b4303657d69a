"""The bundles that a door holds: the one in force, and any from which it has taken the restrictions alone."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from badgegate import limits
from badgegate.access import AccessRules
from badgegate.errors import BadgegateError, BundleError, ErrorCode
from badgegate.formats.bundle import Bundle, open_bundle
from badgegate_host import files
from badgegate_host.folder import DoorFolder


def load_rules(folder: DoorFolder, remembered: Collection[int]) -> AccessRules:
    """Return the rules in force. Raises BundleError unless they follow every bundle that the door remembers."""
    # The bundle is read last. An install in between then makes it newer than the rest, and never older.
    others = restrictions_in(folder)
    bundle = folder.bundle()
    rules = AccessRules(bundle, not_followed(others, [bundle]))
    refuse_older(rules.held, remembered)
    return rules


def restrictions_in(folder: DoorFolder) -> list[Bundle]:
    """Return the bundles beside the one in force. One that is damaged is left out, and so counts as lost."""
    found = []
    for path in folder.restriction_files():
        with suppress(BadgegateError, OSError):
            found.append(open_bundle(read_bundle(path), folder.key()))
    return [each for each in found if not any(other.id != each.id and other.follows(each.id) for other in found)]


def bundle_in(folder: DoorFolder) -> Bundle | None:
    with suppress(BadgegateError, OSError):
        return folder.bundle()
    return None


def read_bundle(path: Path) -> bytes:
    return files.read_limited(path, limits.BUNDLE_BYTES)


def not_followed(bundles: Iterable[Bundle], by: Sequence[Bundle]) -> list[Bundle]:
    return [each for each in bundles if not any(later.follows(each.id) for later in by)]


def missing_from(held: Sequence[Bundle], remembered: Collection[int]) -> list[int]:
    return sorted(each for each in remembered if not any(bundle.follows(each) for bundle in held))


def refuse_older(held: Sequence[Bundle], remembered: Collection[int]) -> None:
    if missing_from(held, remembered):
        raise older_bundle()


def older_bundle() -> BundleError:
    problem = "the bundle is refused: it is older than one that the door has had"
    return BundleError(f"{problem}; give the site this door's report, and export again", ErrorCode.OLDER_BUNDLE)
