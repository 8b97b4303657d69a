"""What a person is told about where Badgegate installs, and how."""

import re
import runpy
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DEV = runpy.run_path(str(ROOT / "tools/dev"))


@pytest.mark.parametrize(
    ("python", "computer", "macos", "said"),
    [
        ((3, 11), "linux-x86_64", 0, None),
        ((3, 14), "linux-aarch64", 0, None),
        ((3, 14), "win-amd64", 0, None),
        ((3, 12), "macos-arm64", 13, None),
        ((3, 14), "macos-arm64", 14, None),
        ((3, 15), "linux-x86_64", 0, "3.11 to 3.14"),
        ((3, 13), "macos-arm64", 13, "3.11 or 3.12"),
        ((3, 12), "macos-arm64", 12, "macOS 13 or later"),
        ((3, 12), "macos-x86_64", 15, "Intel"),
        ((3, 12), "win-arm64", 0, "win-arm64"),
        ((3, 12), "linux-armv7l", 0, "64-bit"),
    ],
)
def test_a_computer_without_wheels_is_named(python, computer, macos, said):
    problem = DEV["unsupported"](python, computer, macos)
    assert said in problem if said else problem is None


def test_it_is_named_before_pip_starts(monkeypatch, tmp_path, capsys):
    def failing_pip(command, _):
        assert "Intel" in capsys.readouterr().err and "--prefer-binary" in command
        return 1

    (tmp_path / "pip").touch()
    intel_mac = {"this_computer": lambda: ("macos-x86_64", 15), "run": failing_pip, "VENV": tmp_path, "BIN": tmp_path}
    for name, value in intel_mac.items():
        monkeypatch.setitem(DEV["prepare"].__globals__, name, value)
    with pytest.raises(SystemExit, match="Intel"):
        DEV["prepare"]("trainer")


def test_nobody_is_told_to_fetch_the_name_badgegate_from_an_index():
    sources = [file for folder in ("device", "trainer", "tools") for file in (ROOT / folder).rglob("*.py")]
    for file in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md"), *sources]:
        assert not re.search(r"pip install (-\S+ )*['\"]?badgegate", file.read_text("utf-8")), file


def test_heic_is_read_by_the_library_that_still_gets_fixes():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert [each.split(">")[0] for each in extras["trainer"] if "heif" in each] == ["pillow-heif"]
