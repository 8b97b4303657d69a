import signal
import subprocess
import sys

import httpx
import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM"])
def test_the_service_stops_in_good_order(site, stop):
    program = [sys.executable, "-c", "from badgegate_office.cli import main; main()"]
    with subprocess.Popen([*program, "serve", site.path, "--port", "0"], stdout=subprocess.PIPE, text=True) as service:
        try:
            link = next(line for line in service.stdout if "/join/" in line).strip()
            assert httpx.get(link, trust_env=False, timeout=30).status_code == 200
            service.send_signal(getattr(signal, stop))
            assert service.wait(30) == 0
        finally:
            service.kill()
