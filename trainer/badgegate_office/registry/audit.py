"""The audit trail: who changed what, and when. A person appears by holder number, so erasing a name erases it here."""

from badgegate_office.registry.site import Site


def record(site: Site, action: str, detail: str = "", holder: int | None = None) -> None:
    """Add a line, in the transaction that makes the change."""
    row = [site.clock(), site.author, action, holder, detail]
    site.db.execute("INSERT INTO audit (time, author, action, holder, detail) VALUES (?, ?, ?, ?, ?)", row)
