"""Arguments and TOML files that no one would type on purpose."""

import shutil
import sys

import pytest

from badgegate.errors import ConfigError
from badgegate_host.toml_edits import edit_table
from badgegate_host.toml_files import parse_toml

KEY = ".".join("a" * 30_000)
DOTS = "a." * 40


@pytest.mark.parametrize(
    "text",
    [
        *(f"{KEY} = 1", f"[{KEY}]", f"[[{KEY}]]", f"x = {{{KEY} = 1}}", "\"a\" . 'b' ." * 9 + "c = 1"),
        *(f'x = {{y = """#"""", {KEY} = 1}}', f"x = {{y = '\\', {KEY} = 1}}", f"# '''\n{KEY} = 1"),
        "".join(f"k{number}.a.b.c = 1\n" for number in range(7000)),
    ],
    ids=range(9),
)
def test_keys_of_too_many_parts_are_refused(text):
    with pytest.raises(ConfigError, match=r"door\.toml: .* over [\d,]+ dot"):
        parse_toml(text, dict, "door.toml")
    with pytest.raises(ConfigError, match=r"over [\d,]+ dot"):
        edit_table(text, "mqtt", None, "door.toml")


def test_dots_in_strings_and_comments_are_no_keys():
    text = f"# {DOTS}\na.b = \"\\\"{DOTS}\"\nc = '{DOTS}'\nd = '''\n{DOTS}'''\ne = \"\"\"\n{DOTS}\"\"\"\n'{DOTS}' = 1.5"
    assert parse_toml(text, dict, "") == {"a": {"b": f'"{DOTS}'}, "c": DOTS, "d": DOTS, "e": DOTS, DOTS: 1.5}


@pytest.mark.parametrize(
    ("name", "arguments", "named"),
    [
        ("log", ["--door", "\udcff"], "--door"),
        ("log", ["--door=a\udcff"], "--door"),
        ("revoke", ["\udcff"], "ID"),
        ("redraw", ["ann", "\udcff"], "ID"),
    ],
)
def test_an_argument_that_is_not_text_is_refused_by_name(site, command, name, arguments, named):
    output = command(name, site.path, *arguments, status=2)
    assert named in output and "not UTF-8" in output


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_a_path_that_is_not_text_works(site, command, tmp_path, quick_encryption):
    odd = shutil.copytree(site.path, tmp_path / "\udcff")
    command("revoke", odd, "ann")
    command("backup", odd, tmp_path / "\udcfe", input="a passphrase")
    command("restore", tmp_path / "\udcfe", tmp_path / "\udcfd", input="a passphrase")
    assert "revoked" in command("show", tmp_path / "\udcfd", "ann")


def test_a_passphrase_that_is_not_text_is_refused(site, command, tmp_path, monkeypatch):
    monkeypatch.setenv("BADGEGATE_BACKUP_PASSPHRASE", "a passphrase \udcff")
    assert "not UTF-8" in command("backup", site.path, tmp_path / "backup", status=2)


def test_removing_a_table_leaves_the_comments_of_the_next_where_they_were():
    first, last = "[relay]\npin = 17\n\n", "# The lights.\n[outputs]\nred = 4\n"
    assert edit_table(f"{first}[mqtt]\nhost = 'a'\n\n{last}", "mqtt", None, "door.toml") == first + last
