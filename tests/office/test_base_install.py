import sys


def test_the_card_office_says_what_a_doors_install_lacks(command, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "tzlocal", None)
    assert 'pip install ".[trainer]"' in command("init", tmp_path / "site", status=2)
