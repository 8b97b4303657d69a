"""This makes a small site very large, by copying its first holder."""

from badgegate_office.registry import doors as door_table
from badgegate_office.registry.site import POLICY, Site

_PORTRAIT_BYTES = 65_000


def _multiply(site: Site, table: str, count: int, where: str, **values: str) -> None:
    """Add copies of one row. Each of `values` is SQL for a column, in which `n` counts the copies."""
    columns = [values.get(row[1], f'"{row[1]}"') for row in site.db.execute(f"PRAGMA table_info({table})")]
    site.db.execute(
        f"""WITH RECURSIVE copies (n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM copies WHERE n < {count})
        INSERT INTO {table} SELECT {", ".join(columns)} FROM copies, (SELECT * FROM {table} WHERE {where} LIMIT 1)"""
    )


def add_holders(site: Site, count: int, portraits: bool) -> None:
    """Add holders who all have a PIN. One in five has had a card replaced, so doors keep a status for them."""
    first = site.value("SELECT min(number) FROM holders WHERE NOT revoked")
    ids, replaced = "'e' || n", "(n % 5 = 0)"
    own = {
        "pin": "randomblob(32)",
        "name": "hex(randomblob(3)) || ' Example'",
        "search": "NULL",
        "stamp": replaced,
        "cutoff": f"{replaced} * issued",
    }
    _multiply(site, "holders", count, f"number = {first}", number="n", id=ids, folded_id=ids, **own)
    _multiply(site, "cards", count, f"holder = {first} ORDER BY issued DESC", holder="n")
    if portraits:
        _multiply(site, "portraits", count, f"holder = {first}", holder="n", jpeg=f"randomblob({_PORTRAIT_BYTES})")


def add_doors(site: Site, count: int) -> None:
    """Add doors until there are `count`, and write a policy under which each asks for a PIN."""
    for number in range(len(door_table.all_doors(site)), count):
        door_table.add(site, f"door{number}")
    tables = "".join(f'[[door]]\nname = "{door.name}"\npin = true\n' for door in door_table.all_doors(site))
    (site.path / POLICY).write_text(f'timezone = "UTC"\n[[allow]]\ngroups = ["everyone"]\n{tables}')
