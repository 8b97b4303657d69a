import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import cv2
import numpy as np
import pytest

from badgegate_trainer.photos.yunet_file import NAME, REPOSITORY


@pytest.fixture
def model(shared_data):
    if not (path := shared_data / "models" / NAME).exists():
        pytest.skip("the evaluation data has no face detector")
    return path


@pytest.fixture(autouse=True)
def published(tmp_path, monkeypatch):
    """The file that a hub on this computer serves. No test here can reach the real one."""
    path = tmp_path / "hub" / REPOSITORY / "resolve" / "main" / NAME
    path.parent.mkdir(parents=True)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "hub")) as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield path
        server.shutdown()


def test_it_is_fetched_once(site, command, model, published):
    published.write_bytes(model.read_bytes())
    command("face-detector", site.path)
    assert site.face_detector.read_bytes() == model.read_bytes()
    published.unlink()
    assert "already" in command("face-detector", site.path)


def test_a_failed_or_wrong_download_is_not_kept(site, command, published):
    assert "--from" in command("face-detector", site.path, status=2)
    published.write_bytes(b"<html>Sign in to this network</html>")
    assert "SHA-256" in command("face-detector", site.path, status=2)
    assert "SHA-256" in command("face-detector", site.path, "--from", published, status=2)
    assert "neither" in command("face-detector", site.path, "--from", site.path, status=2)
    assert site.face_detector is None


def test_a_damaged_one_is_named_and_replaced_from_a_folder(site, command, model, shared_data):
    issue = ["issue", site.path, "--id", "t", "--name", "T", "--photo", shared_data.parent / "cases/photos/tight.jpg"]
    (site.path / "face-detector.onnx").write_bytes(model.read_bytes()[:1000])
    assert "is damaged. `badgegate face-detector`" in command(*issue, status=2)
    command("face-detector", site.path, "--from", model.parent)
    command(*issue)


def test_a_refusal_points_to_the_command(site, command, tmp_path):
    cv2.imwrite(str(photo := tmp_path / "noise.png"), np.random.default_rng(0).integers(0, 256, (320, 256), np.uint8))
    output = command("issue", site.path, "--id", "n", "--name", "N", "--photo", photo, status=2)
    assert "badgegate face-detector" in output
