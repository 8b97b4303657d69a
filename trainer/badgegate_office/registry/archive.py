"""A backup's file: named members, encrypted under a passphrase, and written and read as a stream.

Format 2 is a first line, a salt, and a tar archive under Cobblestone-128 with a key from scrypt. Format 1 was a zip
archive in the age format, which is read whole.
"""

import io
import secrets
import tarfile
import zipfile
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from cryptography.cobblestone import Cobblestone128Decryptor, Cobblestone128Encryptor
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from badgegate import limits
from badgegate.errors import ErrorCode, SiteError
from badgegate_office.registry import vault

WORK_FACTOR = 17
"""scrypt then needs 128 MB."""
_NAME, _AGE = b"badgegate backup ", b"age-encryption.org/"
_FIRST_LINE = _NAME + b"2\n"
_SALT_BYTES, _BLOCK_BYTES = 16, 2**16

Member = tuple[str, IO[bytes]]


def write(file: IO[bytes], passphrase: str, members: Iterable[Member]) -> None:
    file.write(_FIRST_LINE + (salt := secrets.token_bytes(_SALT_BYTES)))
    encryptor = Cobblestone128Encryptor(_key(passphrase, salt), _FIRST_LINE)
    with tarfile.open(mode="w|", fileobj=_Encrypting(file, encryptor), bufsize=_BLOCK_BYTES) as tar:
        for name, content in members:
            entry = tarfile.TarInfo(name)
            entry.size = content.seek(0, io.SEEK_END)
            content.seek(0)
            tar.addfile(entry, content)
    file.write(encryptor.finalize())


def read(path: Path, passphrase: str) -> Generator[Member, None, None]:
    """Yield the members in order. The file is proved whole only once they have all been taken. Raises SiteError."""
    if path.exists() and not path.is_file():
        raise SiteError(f"{path} is not a backup")
    with path.open("rb") as file:
        first_line = file.readline(100)
        try:
            if first_line == _FIRST_LINE:
                yield from _read_stream(file, passphrase, path)
            elif first_line.startswith(_AGE):
                yield from _read_format_1(path, passphrase)
            elif first_line.startswith(_NAME):
                raise SiteError(f"a later Badgegate wrote {path}; update Badgegate", ErrorCode.NEWER_FORMAT)
            else:
                raise SiteError(f"{path} is not a backup, or its start is damaged")
        except (tarfile.TarError, zipfile.BadZipFile) as error:
            raise SiteError(f"{path} is not a Badgegate backup") from error


def _read_stream(file: IO[bytes], passphrase: str, path: Path) -> Iterator[Member]:
    decryptor = Cobblestone128Decryptor(_key(passphrase, file.read(_SALT_BYTES)), _FIRST_LINE)
    plain = _Decrypting(file, decryptor, path)
    with tarfile.open(mode="r|", fileobj=plain, bufsize=_BLOCK_BYTES) as tar:
        for entry in tar:
            if entry.isreg() and (content := tar.extractfile(entry)):
                yield entry.name, content
    plain.read()


def _read_format_1(path: Path, passphrase: str) -> Iterator[Member]:
    with zipfile.ZipFile(io.BytesIO(vault.decrypt(path.read_bytes(), passphrase, str(path)))) as zipped:
        if sum(each.file_size for each in zipped.infolist()) > limits.BACKUP_BYTES:
            raise zipfile.BadZipFile
        for name in zipped.namelist():
            with zipped.open(name) as content:
                yield name, content


def _key(passphrase: str, salt: bytes) -> bytes:
    return Scrypt(salt, 16, 2**WORK_FACTOR, 8, 1).derive(vault.as_typed_anywhere(passphrase).encode())


class _Encrypting(io.RawIOBase):
    def __init__(self, file: IO[bytes], encryptor: Cobblestone128Encryptor) -> None:
        self._file, self._encryptor = file, encryptor

    def write(self, data: Any) -> int:
        self._file.write(self._encryptor.update(data))
        return len(data)


class _Decrypting(io.RawIOBase):
    def __init__(self, file: IO[bytes], decryptor: Cobblestone128Decryptor, path: Path) -> None:
        self._file, self._decryptor, self._path = file, decryptor, path
        self._pending, self._begun, self._ended = b"", False, False

    def readinto(self, buffer: Any) -> int:
        while not (self._pending or self._ended):
            self._pending = self._next_block()
        part, self._pending = self._pending[: len(buffer)], self._pending[len(buffer) :]
        buffer[: len(part)] = part
        return len(part)

    def _next_block(self) -> bytes:
        sealed = self._file.read(_BLOCK_BYTES)
        try:
            plain = self._decryptor.update(sealed) if sealed else self._decryptor.finalize()
        except InvalidTag as error:
            if self._begun:
                raise SiteError(f"{self._path} is damaged or incomplete; use another copy") from error
            raise vault.cannot_open(str(self._path)) from error
        self._begun, self._ended = True, not sealed
        return plain
