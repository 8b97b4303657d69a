"""Serving the console. On any address but loopback it speaks only TLS."""

import ipaddress
import socket
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from badgegate.errors import ConfigError, SiteError
from badgegate_host import files
from badgegate_office.sync.certificate import fingerprint, new_certificate
from badgegate_office.web.app import create_app
from badgegate_office.web.console import Console

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_PARTING_SECONDS = 2


@dataclass(frozen=True)
class Listening:
    """A console that has its port. Requests wait there until `run` is called."""

    console: Console
    server: uvicorn.Server
    listener: socket.socket
    fingerprint: str | None
    """The fingerprint of a certificate which the site made itself, and which browsers will therefore query."""

    def run(self) -> None:
        with suppress(KeyboardInterrupt):
            self.server.run([self.listener])


@contextmanager
def listen(
    path: Path, host: str, port: int, names: Sequence[str] = (), tls: tuple[Path, Path] | None = None
) -> Iterator[Listening]:
    """Take the port. `names` are those that browsers will use, and `tls` is a certificate's file and its key's."""
    with closing(_bind(host, port)) as listener:
        bound, port = ipaddress.ip_address(listener.getsockname()[0].partition("%")[0]), listener.getsockname()[1]
        known = [*names, *(_own_names() if bound.is_unspecified else [f"[{host}]" if ":" in host else host])]
        own_certificate = not (tls or bound.is_loopback)
        address = f"{'https' if tls or own_certificate else 'http'}://{known[0]}:{port}"
        with closing(Console(path, address)) as console:
            tls = _own_certificate(path, known[0]) if own_certificate else tls
            hosts = [name.lower() + suffix for name in (*known, *_LOOPBACK_NAMES) for suffix in ("", f":{port}")]
            config = uvicorn.Config(
                create_app(console, hosts),
                ssl_certfile=tls and tls[0],
                ssl_keyfile=tls and tls[1],
                log_level="warning",
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=_PARTING_SECONDS,
            )
            try:
                config.load()
            except OSError as error:
                raise ConfigError(f"the certificate or its key cannot be used: {error}") from error
            shown = fingerprint(tls[0].read_text()) if tls and own_certificate else None
            yield Listening(console, _Server(config, console), listener, shown)


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, console: Console) -> None:
        super().__init__(config)
        self._console = console

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self._console.is_set_up:
            self._console.office.stopping.set()  # This ends the streams of events, which would hold the server up.
        await super().shutdown(sockets)


def _bind(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SiteError(f"the console cannot listen on {host}, port {port}: {error.strerror or error}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Without it, each reply waits 40 ms.
    return listener


def _own_names() -> list[str]:
    name = socket.gethostname()
    return [name, f"{name.partition('.')[0]}.local"]


def _own_certificate(path: Path, host: str) -> tuple[Path, Path]:
    path.mkdir(0o700, parents=True, exist_ok=True)
    paths = path / "console.crt", path / "console.key"
    if not all(each.exists() for each in paths):
        for file, text in zip(paths, new_certificate(host.strip("[]"), "Badgegate console"), strict=True):
            files.write_durably(file, text.encode(), private=True)
    return paths
