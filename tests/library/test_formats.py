import struct
import tracemalloc
from contextlib import suppress
from datetime import date

import base45
import cbor2
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from hypothesis import given, settings
from hypothesis import strategies as st

from badgegate import limits
from badgegate.errors import BadgegateError, BundleError, FormatError
from badgegate.formats import cose, encoding
from badgegate.formats.bundle import FORMAT, encode_bundle, open_bundle, seal_bundle
from badgegate.formats.credential import PREFIX, Claims, read_code, write_code
from badgegate.formats.doorkey import DoorKey
from badgegate.policy import Access, HolderStatus, Pin, Span
from badgegate_door.cli import main
from rig import KEY, ROOT, SALT, bundle, claims, door_folder

KEYS = {1: KEY.root}
CODE = write_code(claims(), ROOT)
SIGNED = base45.b45decode(CODE.removeprefix(PREFIX))
BUNDLE = bundle(
    holders={7: HolderStatus(1, True, 3, 4, stamp=5)},
    pins={7: Pin(b"v" * 16, 6)},
    holidays=(date(2030, 12, 25),),
    access=(Access(1, (Span(0, 60, 1500),)),),
    pin_salt=SALT,
)
SEALED = seal_bundle(BUNDLE, KEY, ROOT)

seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)
byte, word = st.integers(0, 255), st.integers(0, 2**32 - 1)


def as_code(data):
    return PREFIX + base45.b45encode(data).decode()


def from_the_site(content, version=FORMAT):
    return KEY.seal(cose.sign(cbor2.dumps([version, content]), ROOT, b"badgegate bundle"), "to door")


def with_one_byte_changed(data, masks):
    return (data[:n] + bytes([data[n] ^ mask]) + data[n + 1 :] for n in range(len(data)) for mask in masks)


def accepted(read, inputs):
    taken = []
    for each in inputs:
        with suppress(BadgegateError):
            taken.append(read(each))
    return taken


def spliced(data):
    cuts = st.tuples(st.integers(0, len(data)), st.integers(0, 4), st.binary(max_size=9))
    return cuts.map(lambda cut: data[: cut[0]] + cut[2] + data[cut[0] + cut[1] :])


@seeded
@given(
    st.builds(Claims, byte, st.just(1), byte, word, word, word, word, st.binary(max_size=112), st.binary(max_size=5))
)
def test_a_code_reads_back(card):
    assert read_code(write_code(card, ROOT), KEYS) == card


def test_any_one_changed_byte_or_character_of_a_code_is_refused():
    retyped = [CODE[:n] + new + CODE[n + 1 :] for n in range(len(CODE) + 1) for new in ("", *"09AZ :az\n\0é")]
    codes = {*retyped, *map(as_code, with_one_byte_changed(SIGNED, [255, *(1 << bit for bit in range(8))]))}
    assert accepted(lambda text: read_code(text, KEYS) and text, codes | {CODE}) == [CODE]


def test_any_one_changed_byte_of_a_bundle_is_refused_even_from_someone_with_the_doors_secret():
    inside = [KEY.seal(each, "to door") for each in with_one_byte_changed(KEY.open(SEALED, "to door"), [1, 128])]
    changed = [*with_one_byte_changed(SEALED, [1, 32, 128, 255]), *inside, SEALED[:-1], SEALED + b"\0"]
    assert accepted(lambda data: open_bundle(data, KEY), [*changed, SEALED]) == [BUNDLE]


@seeded
@given(st.text().map(PREFIX.__add__) | (st.binary() | spliced(SIGNED)).map(as_code))
def test_the_parser_of_codes_believes_only_the_genuine_one(text):
    assert len(accepted(lambda each: read_code(each, KEYS), [text])) == (text == CODE)


@seeded
@given(st.binary() | spliced(SEALED), spliced(encode_bundle(BUNDLE)))
def test_the_parser_of_bundles_raises_only_its_own_error(data, content):
    assert len(accepted(lambda each: open_bundle(each, KEY), [data])) == (data == SEALED)
    with suppress(BundleError):
        open_bundle(from_the_site(content), KEY)


@pytest.mark.parametrize(
    "data", ["1801", "0100", "9f01ff", "a201010102", "c24101", "d8236161", "d81c81d81d00", "81" * 99]
)
def test_only_plain_shortest_cbor_is_read(data):
    with pytest.raises(FormatError):
        encoding.decode(bytes.fromhex(data), object, "it")


def test_a_later_format_is_named():
    with pytest.raises(BundleError, match="format 99"):
        open_bundle(from_the_site(b"anything", 99), KEY)


@pytest.mark.parametrize(
    "make",
    [
        lambda: (read_code, PREFIX + "0" * 10**7, KEYS),
        lambda: (read_code, as_code(b"\x9b" + b"\x7f" * 8), KEYS),
        lambda: (open_bundle, bytes(limits.BUNDLE_BYTES + 1), KEY),
        lambda: (open_bundle, SEALED[:22] + b"\x5a\xff\xff\xff\xff", KEY),
        lambda: (open_bundle, SEALED[:22] + b"\x9a\x00\x04\x00\x00" + b"\x80" * 2**18, KEY),
        lambda: (DoorKey.decode, bytes(10**7)),
    ],
)
def test_too_much_is_refused_in_bounded_memory(make):
    read, *arguments = make()
    tracemalloc.start()
    try:
        with pytest.raises(BadgegateError):
            read(*arguments)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["door.toml", "door.key", "bundle.cbor"])
def test_a_huge_file_is_refused_unread(tmp_path, command, name):
    folder = door_folder(tmp_path / "door")
    with (folder.path / name).open("ab") as file:
        file.truncate(limits.BUNDLE_BYTES + 1)
    assert "too large" in command("run", folder.path, "--frames", tmp_path, "--mock-pins", status=2, program=main)


def test_a_reader_written_from_the_documentation_agrees():
    def payload(message, public, purpose):
        protected, _, content, signature = cbor2.loads(message)
        assert protected.hex() == "a10127"
        signed = cbor2.dumps(["Signature1", protected, purpose, content])
        Ed25519PublicKey.from_public_bytes(public).verify(signature, signed)
        return cbor2.loads(content)

    key = cbor2.loads(cbor2.loads(KEY.encode())[1])
    protected, header, ciphertext = cbor2.loads(SEALED).value
    secret = HKDF(SHA256(), 32, key["door"], b"badgegate to door").derive(key["secret"])
    signed = ChaCha20Poly1305(secret).decrypt(header[5], ciphertext, cbor2.dumps(["Encrypt0", protected, b""]))
    content = cbor2.loads(payload(signed, key["root"], b"badgegate bundle")[1])
    assert content["holders"] == [29, struct.pack(">5IB2I", 7, 5, 1, 3, 4, 1 + 4 + 8, 0, 0)]
    assert content["pins"] == [24, struct.pack(">2I16s", 7, 6, b"v" * 16)]
    assert cbor2.loads(content["policies"][0])["holidays"] == ["2030-12-25"]
    assert payload(SIGNED, key["root"], b"badgegate card") == [1, 1, 1, 1, 1000, 2**32 - 1, 1, b"hash", b"t"]
