"""The text of Mosquitto's files."""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterable

from badgegate import limits
from badgegate_host.logins import Login, topic
from badgegate_office.registry.broker import Broker

SITE_USER = "site"
"""No door can have this login, since each of theirs has a hyphen."""
_ROUNDS = 101
"""This is what mosquitto_passwd uses. These passwords are 256 random bits, which need no stretching."""
_OUR_LOGIN = re.compile(rf"\s*({SITE_USER}|[A-Za-z0-9_-]+-[0-9a-f]{{16}})\s*:")
"""This matches the line of the site's login, or of any door's, past or present."""

# The first block is word for word that of release 0.1.0, by which `access` knows it. The second adds remote orders.
ACCESS = f"""\
# The site writes to every door. A door has its own three topics, and no others.
user {SITE_USER}
topic write {topic("+", "bundle")}
topic write {topic("+", "call")}
topic read {topic("+", "report")}

pattern read {topic("%u", "bundle")}
pattern read {topic("%u", "call")}
pattern write {topic("%u", "report")}

user {SITE_USER}
topic write {topic("+", "order")}
pattern read {topic("%u", "order")}
"""


def configuration(broker: Broker) -> str:
    folder = broker.files_at
    lines = [
        "# Made by `badgegate mqtt`, for /etc/mosquitto/conf.d.",
        f"listener {broker.port} {broker.interface or ''}".rstrip(),
        f"certfile {folder}/broker.crt",
        f"keyfile {folder}/broker.key",
        "tls_version tlsv1.3",
        "allow_anonymous false",
        f"password_file {folder}/passwords",
        f"acl_file {folder}/access",
        f"max_packet_size {limits.PACKET_BYTES}",
        "set_tcp_nodelay true",
        "autosave_interval 60",
    ]
    return "".join(f"{line}\n" for line in lines)


def passwords(logins: Iterable[Login], former: str = "") -> str:
    """Return the password file for these logins, followed by the lines that a person added to the former one."""
    added = [line for line in former.split("\n") if line.strip() and not _OUR_LOGIN.match(line)]
    return "".join(f"{line}\n" for line in [*(f"{login.user}:{_hashed(login)}" for login in logins), *added])


def access(former: str = "") -> str:
    """Return the former access file, with the site's rules added if it lacks them.

    A rule belongs to the `user` line above it, so no line is ever moved. No rule of the site's names a door.
    """
    lacking = [block.strip() for block in ACCESS.split("\n\n") if f"\n{block.strip()}\n" not in f"\n{former}\n"]
    return "\n\n".join([former.rstrip(), *lacking]).lstrip() + "\n" if lacking else former


def _hashed(login: Login) -> str:
    """Hash a password as Mosquitto does. The salt is not random, so the file changes only when a login does."""
    salt = hashlib.sha256(login.user.encode()).digest()[:12]
    digest = hashlib.pbkdf2_hmac("sha512", login.password.encode(), salt, _ROUNDS)
    return f"$7${_ROUNDS}${b64encode(salt).decode()}${b64encode(digest).decode()}"
