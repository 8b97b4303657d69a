"""Editing the TOML files that people type, without disturbing what they typed."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

import msgspec

from badgegate.errors import ConfigError
from badgegate_host.toml_files import check_keys, parse_toml

if TYPE_CHECKING:
    from tomlkit.items import Table


def edit_table(text: str, name: str, values: Mapping[str, object] | None, source: object) -> str:
    """Return `text` with these values set in the table `name`, or without that table if `values` is None."""
    import tomlkit  # A running door never edits a file.
    from tomlkit.exceptions import TOMLKitError
    from tomlkit.items import Table

    check_keys(text, source)
    try:
        document = tomlkit.parse(text)
        old = document.get(name)
        if values is None:
            if document.pop(name, None) is None:
                return text
            return _with_comments(tomlkit.dumps(document), text, _comments_below(old))
        if isinstance(old, Table) and not old.is_super_table():
            document[name] = _with_new_keys(old, values)
        document.setdefault(name, tomlkit.table()).update(values)
        return tomlkit.dumps(document)
    except (TOMLKitError, AttributeError, RecursionError) as error:
        raise ConfigError(f"{source}: its [{name}] table cannot be edited: {error}") from error


def edit_document(text: str, wanted: msgspec.Struct, source: object) -> str:
    """Return `text` so changed that it reads as `wanted`. Only the values that differ are touched."""
    import tomlkit
    from tomlkit.items import AoT

    present, document, kept = parse_toml(text, type(wanted), source), tomlkit.parse(text), ""
    for name in wanted.__struct_fields__:
        before, value = getattr(present, name), getattr(wanted, name)
        if value == before:
            continue
        if value is None:
            del document[name]
        elif isinstance(value, tuple) and isinstance((value or before)[0], msgspec.Struct):
            old = tables.body if isinstance(tables := document.get(name), AoT) else []
            if not (old and value):
                document.pop(name, None)
            if value:
                document[name] = AoT(list(_edited_tables(old, before, value)))
            kept += "".join(map(_comments_below, old[len(value) :]))
        else:
            document[name] = value
    if parse_toml(edited := f"{tomlkit.dumps(document).rstrip()}\n{kept}", type(wanted), source) != wanted:
        raise ConfigError(f"{source} is laid out in a way that cannot be edited from here; edit it by hand")
    return edited


def _edited_tables(
    old: Sequence["Table"], before: Sequence[msgspec.Struct], wanted: Sequence[msgspec.Struct]
) -> Iterator["Table"]:
    import tomlkit

    for number, each in enumerate(wanted):
        values = {
            field.name: value
            for field in msgspec.structs.fields(each)
            if (value := getattr(each, field.name)) != field.default
        }
        table = _with_new_keys(old[number] if number < len(old) else tomlkit.table(), values)
        for key in list(table):
            if key not in values:
                del table[key]
            elif number < len(old) and values[key] != getattr(before[number], key):
                table[key] = values[key]
        yield table


def _with_new_keys(old: "Table", values: Mapping[str, object]) -> "Table":
    """Return the table with any new keys first. At its end, they could fall below a commented-out heading."""
    import tomlkit

    table = tomlkit.table()
    table.update({key: value for key, value in values.items() if key not in old})
    for key, item in old.value.body:
        table.raw_append(key, item)
    return table


def _with_comments(shortened: str, text: str, comments: str) -> str:
    """Put `comments` where a table has been cut out of `text`."""
    lines = shortened.splitlines(keepends=True)
    kept = sum(takewhile(bool, map(str.__eq__, lines, text.splitlines(keepends=True))))
    before, after = "".join(lines[:kept]), comments + "".join(lines[kept:])
    return f"{before.rstrip()}\n{after}" if after[:1] in "\n" else before + after


def _comments_below(table: object) -> str:
    """Return the comments after a table's last key, which belong to whatever follows it."""
    from tomlkit.items import Table

    body = table.value.body if isinstance(table, Table) else []
    last = max((at for at, (key, _) in enumerate(body) if key), default=-1)
    comments = "".join(item.as_string() for _, item in body[last + 1 :])
    return comments if comments.strip() else ""
