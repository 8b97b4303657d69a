"""msgspec's messages about a TOML file, reworded for whoever typed it: the key, and what was expected there."""

import re

from msgspec import ValidationError, inspect

_BARE = (inspect.BoolType, inspect.IntType, inspect.FloatType, inspect.LiteralType)
_PLAIN = {inspect.BoolType: "true or false", inspect.DateType: "a date such as 2030-12-25"}


def describe(error: ValidationError, kind: type) -> str:
    message, _, place = str(error).partition(" - at `$")
    key = place.strip(".`")
    expected = _type_at(key, inspect.type_info(kind))
    if named := re.fullmatch(r"Object (contains unknown|missing required) field `(.*)`", message, re.DOTALL):
        key = f"{key}.{named[2][:80]}".removeprefix(".")
        if named[1] == "contains unknown":
            return f"{key}: unknown key; expected one of {_keys(expected)}"
        return f"{key}: missing; expected {_in_words(_type_at(key, inspect.type_info(kind)))}"
    if message.startswith(("Expected ", "Invalid ", "Number ")):
        quoted = message.endswith("got `str`") and isinstance(expected, _BARE)
        return f"{key}: expected {_in_words(expected)}{', without quotes' * quoted}"
    # A table's own check, which starts with the key that it is about.
    return f"{key}.{message}".removeprefix(".")


def _type_at(key: str, table: inspect.Type) -> inspect.Type:
    for step in re.findall(r"\w+", key):
        if isinstance(table, inspect.StructType):
            table = next(field.type for field in table.fields if field.encode_name == step)
        elif isinstance(table, inspect.CollectionType):
            table = table.item_type
        if isinstance(table, inspect.UnionType):  # Only ever with None, which TOML cannot write.
            table = table.types[0]
    return table


def _keys(table: inspect.Type) -> str:
    return ", ".join(field.encode_name for field in table.fields) if isinstance(table, inspect.StructType) else ""


def _in_words(expected: inspect.Type) -> str:
    match expected:
        case inspect.StructType():
            return f"a table, whose keys are {_keys(expected)}"
        case inspect.CollectionType(item_type=inspect.StructType()):
            return "tables headed in double brackets, [[like this]]"
        case inspect.CollectionType():
            not_empty = ", not empty" if expected.min_length else ""
            return f"a list in brackets{not_empty}, each {_in_words(expected.item_type)}"
        case inspect.LiteralType():
            return " or ".join(map(repr, expected.values))
        case inspect.IntType() | inspect.FloatType():
            number = "a whole number" if isinstance(expected, inspect.IntType) else "a number"
            span = "" if None in (expected.ge, expected.le) else f" from {expected.ge:g} to {expected.le:g}"
            return number + span + (f", a multiple of {expected.multiple_of}" if expected.multiple_of else "")
        case inspect.StrType():
            longest = f", of at most {expected.max_length} characters" if expected.max_length else ""
            return f"text in quotes{longest}" + (f", matching {expected.pattern}" if expected.pattern else "")
    return _PLAIN.get(type(expected), "another kind of value")
