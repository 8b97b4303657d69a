"""Bring the door in INSTALLED up to date with its folder from the site, keeping all that it has learnt."""

import time
import tomllib
from contextlib import suppress
from pathlib import Path

import click
from msgspec import Struct
from msgspec.structs import asdict

from badgegate import limits
from badgegate.errors import BadgegateError, BundleError, ConfigError, ErrorCode
from badgegate.formats.bundle import Bundle
from badgegate.verifier import Verifier
from badgegate_door.storage import state
from badgegate_door.storage.bundles import bundle_in, load_rules, missing_from, read_bundle, restrictions_in
from badgegate_door.storage.install import install
from badgegate_host import files
from badgegate_host.config import CameraConfig, ScreenCheckConfig
from badgegate_host.folder import RESTRICTIONS_PREFIX, DoorFolder
from badgegate_host.terminal import EXPECTED_ERRORS, Failure, explain
from badgegate_host.toml_edits import edit_table
from badgegate_host.toml_files import parse_toml

_MEASURED_CAMERA_KEYS = ("focus_cm", "exposure_ev", "frame_rate")
"""`badgegate-doctor aim` and `lamp` write these."""


class _Tuning(Struct, frozen=True):
    """These are the tables of door.toml that the doctor writes. A mistake in another table does not hide them."""

    camera: CameraConfig = CameraConfig()
    screen_check: ScreenCheckConfig | None = None


def check(source: DoorFolder, door: DoorFolder, other_door: bool) -> None:
    """Raise an error if `source` is the wrong door, or one that would not run. This writes nothing."""
    if source.config().mqtt:
        source.certificate()
    offered = source.bundle()
    if problems := Verifier(offered).problems:
        raise BundleError(f"the bundle cannot be used here: {problems[0]}")
    if other_door and _must_start_again(source, door):
        return
    if name := _other_name(source, door):
        raise ConfigError(
            f"this Pi is the door {name!r}, and {source.path} is another door or from another site. "
            "If that is meant, add --other-door"
        )
    if _must_start_again(source, door):
        raise BundleError(
            f"{source.path} is older than what this door has had; copy it from the site again. "
            "To discard all that the door knows, add --other-door"
        )


def _must_start_again(source: DoorFolder, door: DoorFolder) -> bool:
    stale = missing_from([source.bundle()], _ids_had(door)) and not _can_keep_bundle(source, door)
    return bool(stale or _other_name(source, door))


def place(source: DoorFolder, door: DoorFolder) -> None:
    """Install a folder that has passed `check`. If this is cut short, running it again finishes the job."""
    if _must_start_again(source, door):
        aside = door.path.rename(door.path.with_name(f"former-door-{time.time():.0f}"))
        click.echo(f"The former door, with its log and its key, is in {aside}. Delete that when it is not wanted.")
    door.path.mkdir(0o700, parents=True, exist_ok=True)
    changes = changed_settings(source, door)
    if source.key_file.name in changes:
        _remember_bundles(door)
    if source.config_file.name in changes:
        _announce_tuning(source, door)
    for name, content in changes.items():
        _write(door.path / name, content)
    try:
        if installed := install(door, read_bundle(source.bundle_file)):
            click.echo(installed)
    except BundleError as error:
        if error.code is not ErrorCode.OLDER_BUNDLE:
            raise
        click.echo("The door has a newer bundle than its folder from the site, and keeps it.")


def changed_settings(source: DoorFolder, door: DoorFolder) -> dict[str, bytes]:
    """Return, by name, the new content of each file of settings that must change. The door keeps its own state."""
    own = (".", source.bundle_file.name, source.state_file.name, source.log_file.name, source.clock_file.name)
    wanted = {
        path.name: files.read_limited(path, limits.CONFIG_BYTES)
        for path in sorted(source.path.iterdir())
        if path.is_file() and not path.name.startswith((*own, RESTRICTIONS_PREFIX))
    }
    if tuning := _tuning_to_keep(source, door):
        text = source.config_text()
        for table, values in tuning.items():
            text = edit_table(text, table, values, source.config_file)
        wanted[source.config_file.name] = text.encode()
    return {name: content for name, content in wanted.items() if content != _content(door.path / name)}


def _tuning_to_keep(source: DoorFolder, door: DoorFolder) -> dict[str, dict[str, object]]:
    """Return, by table, what the doctor has measured at the door and the site's door.toml does not set."""
    offered, tuned, default = source.config(), _tuning_of(door), CameraConfig()
    named = tomllib.loads(source.config_text()).get("camera", {})
    camera = {
        key: value
        for key in _MEASURED_CAMERA_KEYS
        if key not in named and (value := getattr(tuned.camera, key)) != getattr(default, key)
    }
    tuning = {"camera": camera} if camera else {}
    if tuned.screen_check and not offered.screen_check and offered.outputs.lamp is not None:
        tuning["screen_check"] = asdict(tuned.screen_check)
    return tuning


def _tuning_of(door: DoorFolder) -> _Tuning:
    with suppress(BadgegateError):
        return parse_toml(door.config_text(), _Tuning, door.config_file)
    return _Tuning()


def _announce_tuning(source: DoorFolder, door: DoorFolder) -> None:
    for table, values in _tuning_to_keep(source, door).items():
        click.echo(f"Keeping {', '.join(values)} under [{table}], which the site's door.toml does not set.")
    if _tuning_of(door).screen_check and source.config().outputs.lamp is None:
        click.echo("The site's door.toml names no lamp, so this door no longer refuses screens.")


def _content(path: Path) -> bytes | None:
    return files.read_limited(path, limits.CONFIG_BYTES) if path.exists() else None


def _write(target: Path, content: bytes) -> None:
    if target.suffix == ".toml" and target.exists():  # It may have been edited at the door.
        files.write_durably(previous := target.with_suffix(".toml.previous"), target.read_bytes(), private=True)
        click.echo(f"Keeping the old {target.name} as {previous}")
    click.echo(f"Writing {target}")
    files.write_durably(target, content, private=True)


def _other_name(source: DoorFolder, door: DoorFolder) -> str | None:
    """Return the installed door's name, if `source` is not that door.

    One that was given a new key is still the same door.
    """
    offered = source.key()
    with suppress(BadgegateError):
        if ((key := door.key()).root, key.name) != (offered.root, offered.name):
            return key.name
    return None


def _can_keep_bundle(source: DoorFolder, door: DoorFolder) -> bool:
    with suppress(BadgegateError):
        return door.key() == source.key() and bool(load_rules(door, state.recall(door).held))
    return False


def _ids_had(door: DoorFolder) -> set[int]:
    return {*state.recall(door).held, *(each.id for each in _held(door))}


def _held(door: DoorFolder) -> list[Bundle]:
    return [*filter(None, [bundle_in(door)]), *restrictions_in(door)]


def _remember_bundles(door: DoorFolder) -> None:
    """Save the bundles' cut-offs in the door's state, since the old bundles cannot be read under a new key."""
    state.repair(door)
    with state.remembering(door) as db:
        for bundle in _held(door):
            state.remember(db, bundle)


@click.command(help=__doc__)
@click.argument("source", type=Path)
@click.argument("installed", type=Path)
@click.option("--check", "check_only", is_flag=True, help="Only list the settings that would change.")
@click.option("--other-door", is_flag=True, help="Set the installed door aside if SOURCE is another.")
def main(source: Path, installed: Path, check_only: bool, other_door: bool) -> None:
    offered, door = DoorFolder(source), DoorFolder(installed)
    try:
        check(offered, door, other_door)
        if check_only:
            click.echo("".join(f"{name}\n" for name in changed_settings(offered, door)), nl=False)
        else:
            place(offered, door)
    except EXPECTED_ERRORS as error:
        raise Failure(explain(error)) from error


if __name__ == "__main__":
    main()
