"""Against the COSE working group's examples, for the two algorithms that Badgegate uses."""

import json

import cbor2
import pytest

from badgegate.errors import BadgegateError, SignatureError
from badgegate.formats import cose, encoding


def example(shared_data, name):
    found = json.loads((shared_data / "cose" / f"{name}.json").read_text())
    return found, found["input"]["plaintext"].encode(), bytes.fromhex(found["output"]["cbor"])


def test_ed25519_signs_and_verifies_as_the_example_does(shared_data):
    found, payload, tagged = example(shared_data, "eddsa-sig-01")
    private, public = (bytes.fromhex(found["input"]["sign0"]["key"][part]) for part in ("d_hex", "x_hex"))
    theirs = encoding.decode(tagged[1:], cose.Sign1, "it")
    theirs.verify(public, b"")
    assert cose.public_key(private) == public
    assert cbor2.loads(cose.sign(payload, private, b"", theirs.protected)) == [
        theirs.protected,
        {},
        payload,
        theirs.signature,
    ]


def test_chacha20_encrypts_and_decrypts_as_the_example_does(shared_data):
    found, plaintext, message = example(shared_data, "chacha-poly-enc-01")
    key, nonce = bytes.fromhex(found["intermediates"]["CEK_hex"]), bytes.fromhex(found["input"]["rng_stream"][0])
    assert cose.encrypt(plaintext, key, b"", nonce) == message and cose.decrypt(message, key, b"") == plaintext


@pytest.mark.parametrize("name", ["sign-pass-02", "sign-fail-03", "sign-fail-04"])
def test_other_signatures_are_refused(shared_data, name):
    with pytest.raises(BadgegateError, match=r"not Ed25519|header"):
        encoding.decode(example(shared_data, name)[2][1:], cose.Sign1, "it").verify(bytes(32), b"")


def test_another_cipher_is_refused(shared_data):
    with pytest.raises(BadgegateError, match="not an encrypted"):
        cose.decrypt(example(shared_data, "aes-gcm-enc-01")[2], bytes(32), b"")


def test_a_message_is_good_for_one_purpose():
    key = cose.new_key()
    with pytest.raises(SignatureError):
        encoding.decode(cose.sign(b"text", key, b"card"), cose.Sign1, "it").verify(cose.public_key(key), b"bundle")
    with pytest.raises(SignatureError):
        cose.decrypt(cose.encrypt(b"text", key, b"card"), key, b"bundle")
