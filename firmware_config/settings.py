"""Work out what a door's door.toml asks of the Pi, and write it into OUT for the installer to put in place."""

import re
from pathlib import Path

import click

from badgegate.errors import ConfigError
from badgegate_host.config import DoorConfig, RelayConfig
from badgegate_host.folder import DoorFolder
from badgegate_host.terminal import EXPECTED_ERRORS, Failure, explain

BEGIN, END = "# Badgegate: the installer rewrites these lines", "# Badgegate: end"
CLOCK_PINS = {2, 3}

LINKS = {
    "mqtt": ["PrivateNetwork=no", "IPAddressDeny=", "RestrictAddressFamilies=AF_INET AF_INET6"],
    "osdp": ["SupplementaryGroups=dialout"],
}
"""For each optional table, which shares its name with a pip extra, this lists the permissions that it needs."""


def config_txt(existing: str, config: DoorConfig) -> str:
    """Return config.txt with the door's lines at the end, where they override any others."""
    ours = rf"^{BEGIN}\r?\n.*?^{END}\r?$\n?"
    others = re.sub(ours, "", existing, flags=re.MULTILINE | re.DOTALL).rstrip()
    if BEGIN in others:
        raise ConfigError(f"config.txt has the line '{BEGIN}' without '{END}' after it; delete the door's lines")
    lines = [
        "[all]",
        "# A pin is let go when its program dies, and so does not hold the relay on.",
        "dtparam=strict_gpiod",
        *(_relay_lines(config.relay) if config.relay else []),
        "dtparam=watchdog=on",
        "auto_initramfs=1",
        *([] if _uses_clock_pins(config) else _clock_lines()),
    ]
    return "\n".join([others, "", BEGIN, *lines, END, ""])


def links_conf(links: list[str]) -> str:
    lines = [line for link in links for line in LINKS[link]]
    return "\n".join(["# The installer makes this from door.toml.", "[Service]", *lines, ""])


def _relay_lines(relay: RelayConfig) -> list[str]:
    if relay.active_high and relay.on_at_power_on:
        raise ConfigError(
            f"GPIO {relay.pin} is pulled high at power-on, so an active-high relay there would open the door at every "
            "boot. Move the relay to one of GPIO 9 to 27"
        )
    return [f"gpio={relay.pin}={'op,dl,pd' if relay.active_high else 'op,dh,pu'}"]


def _clock_lines() -> list[str]:
    """Return the lines for a DS3231 clock, which are harmless where none is fitted. A Pi 5 has its own clock."""
    return [line for model in ("[pi4]", "[pi02]") for line in (model, "dtoverlay=i2c-rtc,ds3231")] + ["[all]"]


def _uses_clock_pins(config: DoorConfig) -> bool:
    return not CLOCK_PINS.isdisjoint(config.pins.values())


@click.command(help=__doc__)
@click.argument("door", type=Path)
@click.argument("boot_config", type=Path)
@click.argument("out", type=Path)
def main(door: Path, boot_config: Path, out: Path) -> None:
    folder = DoorFolder(door)
    try:
        config = folder.config()
        links = [link for link in LINKS if getattr(config, link)]
        # Latin-1 carries any bytes through unchanged, whichever editor saved the file.
        boot = config_txt(boot_config.read_bytes().decode("latin-1"), config)
        (out / "config.txt").write_bytes(boot.encode("latin-1"))
        (out / "links.conf").write_text(links_conf(links))
        (out / "extras").write_text(",".join(links))
    except EXPECTED_ERRORS as error:
        raise Failure(explain(error)) from error
    if _uses_clock_pins(config):
        click.echo("door.toml uses GPIO 2 or 3, so a DS3231 battery clock cannot be fitted there.")


if __name__ == "__main__":
    main()
