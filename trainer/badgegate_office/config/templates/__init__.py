"""The commented files with which a site and a door start."""

import json
from importlib import resources
from string import Template


def template(name: str, **values: str) -> str:
    """Return a template's text, with each $name in it replaced by a TOML string."""
    text = resources.files(__package__).joinpath(name).read_text("utf-8")
    return Template(text).substitute({key: json.dumps(value, ensure_ascii=False) for key, value in values.items()})
