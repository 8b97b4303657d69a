import json
import subprocess
import sys

from PIL import Image

from badgegate_door.cli import main as door_command


def test_the_demo_opens_the_door_to_the_genuine_card_alone(command, quick_training, tmp_path):
    told = command("demo", "--out", tmp_path).split("\nThe ")[1:7]
    assert "granted" in told[0] and told[0].index("relay on") < told[0].index("relay off")
    reasons = ("photo-mismatch", "photo-mismatch", "revoked", "expired", "bad-signature")
    for story, why in zip(told[1:], reasons, strict=True):
        assert f"refused, {why}" in story and "relay stays off" in story and "relay on" not in story
    assert Image.open(tmp_path / "demo.png").width > 1000

    door = tmp_path / "site/doors/main"
    cards = sorted((tmp_path / "cards").glob("*.png"))
    lines = command("verify", door, *cards, "--json", status=1, program=door_command).splitlines()
    assert [json.loads(line)["granted"] for line in lines] == [True] + [False] * 5
    assert "name a new folder" in command("demo", "--out", tmp_path, status=2)


def test_quick_commands_load_no_heavy_library():
    probe = "import sys, badgegate_office.cli, badgegate_door.cli; print({'numpy', 'cv2', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"
