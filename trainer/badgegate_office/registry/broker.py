"""The broker that links the doors, if the site has one."""

from dataclasses import astuple, dataclass, field

from badgegate_office.registry.site import Site


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    files_at: str
    """The folder, on the broker's computer, that holds its files."""
    certificate: str
    key: str = field(repr=False)
    password: str = field(repr=False)
    built_in: bool = False
    """Whether the service runs it. Otherwise it is Mosquitto."""

    @property
    def interface(self) -> str | None:
        """The one address to listen on, if the broker is named by a loopback address. None means all of them."""
        return self.host if self.host in ("localhost", "127.0.0.1", "::1") else None


def broker_of(site: Site) -> Broker | None:
    row = site.db.execute("SELECT host, port, files_at, certificate, key, password, built_in FROM broker").fetchone()
    return Broker(*row) if row else None


def set_broker(site: Site, broker: Broker | None) -> None:
    site.db.execute("DELETE FROM broker")
    if broker:
        site.db.execute("INSERT INTO broker VALUES (?, ?, ?, ?, ?, ?, ?)", astuple(broker))
