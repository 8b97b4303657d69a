"""Finding a person's photo by their id or their name, however its file is spelt."""

import os
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from badgegate.errors import ConfigError
from badgegate.vision.images import PICTURE_SUFFIXES
from badgegate_office.config.names import folded, safe_file_name, searchable

_SUFFIXES = (*PICTURE_SUFFIXES, ".heic", ".heif", ".jfif")
_MOST_FILES = 500_000


def name_key(text: str) -> tuple[str, ...]:
    """Return a name's words without their order, letter case, accents or punctuation."""
    return tuple(sorted(re.findall(r"[^\W_]+", re.sub("['\u2019]", "", searchable(text)))))


class Photos:
    """The pictures in a folder, and with `deep` in the folders below it."""

    def __init__(self, folder: Path, deep: bool = False) -> None:
        self.folder = folder
        self._by_stem = defaultdict[str, list[Path]](list)
        self._by_words = defaultdict[tuple[str, ...], list[Path]](list)
        seen = 0
        for parent, folders, names in os.walk(folder):
            folders[:] = [each for each in folders if deep and not each.startswith((".", "__MACOSX"))]
            if (seen := seen + len(names) + 1) > _MOST_FILES:
                raise ConfigError(f"{folder} holds over {_MOST_FILES:,} files; name the folder of the photos alone")
            for name in sorted(names):
                if name.lower().endswith(_SUFFIXES) and not name.startswith("."):
                    path = Path(parent, name)
                    self._by_stem[_stem(name)].append(path)
                    self._by_words[name_key(_stem(name))].append(path)

    def called(self, file_name: str) -> Path | None:
        """Return the file of this name, in any letter case and with any ending. Raises ConfigError if several are."""
        found = self._by_stem.get(_stem(file_name), [])
        return _only([each for each in found if folded(each.name) == folded(file_name)] or found)

    def of_person(self, identifier: str, name: str | None) -> Path | None:
        """Return the file that is named after the id, the id and the name, or the name. A shared `name` is None."""
        candidates = [self._by_stem.get(folded(identifier)), self._by_stem.get(folded(identifier.partition("@")[0]))]
        if name:
            candidates += [self._by_words.get(name_key(f"{identifier} {name}")), self._by_words.get(name_key(name))]
        return _only(next(filter(None, candidates), []))


class Finder:
    """Looks for a roster's photos where its cells say, in a chosen folder, or beside it."""

    def __init__(self, beside: Path | None, chosen: Path | None = None) -> None:
        """Without a folder `beside` the roster, no cell can name a file outside the chosen folder."""
        if chosen and not chosen.is_dir():
            raise ConfigError(f"{chosen} is not a folder of photos")
        self._beside, self._chosen, self._in = beside, chosen and Photos(chosen, deep=True), cache(Photos)

    def named(self, cell: str) -> Path:
        # Windows writes backslashes, and its "Copy as path" adds quotes.
        written = cell.strip('"').replace("\\", "/")
        if self._beside is None:
            assert self._chosen
            name = safe_file_name(written.rpartition("/")[2])
            return self._chosen.called(name) or self._chosen.folder / "missing" / name
        path = self._beside / written
        if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
            return path
        return self._in(path.parent).called(path.name) or (self._chosen and self._chosen.called(path.name)) or path

    def chosen(self, identifier: str, name: str | None) -> Path | None:
        return self._chosen.of_person(identifier, name) if self._chosen else None

    def nearby(self, identifier: str, name: str | None) -> Path | None:
        """Look beside the roster, and in a folder `photos` there. This is only for someone who has no card yet."""
        if self._beside is None:
            return None
        folders = [*(self._beside / each for each in ("photos", "Photos")), self._beside]
        return next(filter(None, (self._in(each).of_person(identifier, name) for each in folders)), None)


def _stem(name: str) -> str:
    """Return a name without its endings. Windows hides them, so people come to write two."""
    while name.lower().endswith(_SUFFIXES):
        name = name.rpartition(".")[0]
    return folded(name)


def _only(paths: list[Path]) -> Path | None:
    if len(paths) > 1:
        raise ConfigError(f"the photo could be {' or '.join(map(str, paths[:3]))}; delete or rename all but one")
    return paths[0] if paths else None
