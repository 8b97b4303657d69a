"""A console on a real port of this computer, and people who use it without a browser."""

import re
import threading
from contextlib import contextmanager

import httpx

from badgegate_office.operations import operators
from badgegate_office.registry.operators import Role
from badgegate_office.web.server import listen

PASSWORD = "three plain words"


@contextmanager
def serving(path, host="127.0.0.1"):
    with listen(path, host, 0) as listening:
        (thread := threading.Thread(target=listening.run)).start()
        try:
            yield listening
        finally:
            listening.server.should_exit = True
            thread.join()


class Client(httpx.Client):
    def __init__(self, console):
        super().__init__(base_url=console.address, headers={"Accept": "text/html"}, trust_env=False, timeout=30)
        self.headers["x-csrftoken"] = re.search('name="csrf" content="(.*?)"', self.get("/sign-in").text)[1]

    def send_form(self, address, /, **fields):
        return self.post(address, data=fields, follow_redirects=True)


def joined(console, role, name=None):
    """A client that is signed in, as a new operator with this role."""
    client, secret = Client(console), operators.invite(console.site, name or f"Our {role}", Role(role))
    assert client.post(f"/join/{secret}", data={"password": PASSWORD}).status_code == 303
    return client


def program(console, role):
    token = operators.create_token(console.site, f"A program as {role}", Role(role))
    return httpx.Client(base_url=console.address, headers={"Authorization": f"Bearer {token}"}, trust_env=False)
