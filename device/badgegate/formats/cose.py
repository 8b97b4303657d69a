"""The two COSE messages (RFC 9052) that Badgegate uses: Sign1 with Ed25519, and Encrypt0 with ChaCha20-Poly1305.

`purpose` is COSE's external data. It keeps a message made for one use from being accepted for another.
"""

import secrets
from typing import Annotated

import cbor2
import msgspec
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from badgegate.errors import FormatError, SignatureError
from badgegate.formats import encoding

Key = Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]
"""Public, private and shared keys all have 32 bytes."""

_ALGORITHM, _IV = 1, 5
_EDDSA = cbor2.dumps({_ALGORITHM: -8})
_CHACHA = cbor2.dumps({_ALGORITHM: 24})
_NONCE_BYTES = 12
_ENCRYPT0_TAG = 16


class Sign1(msgspec.Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    """This is an untagged COSE_Sign1. Nothing in it is to be believed until `verify` has returned."""

    protected: bytes
    unprotected: dict[int, bytes]
    payload: bytes
    signature: bytes

    def verify(self, public_key: bytes, purpose: bytes) -> None:
        header = self.protected
        if header != _EDDSA and encoding.decode(header, dict[int, int], "the signature's header").get(_ALGORITHM) != -8:
            raise SignatureError("the signature is not Ed25519")
        try:
            signed = _to_be_signed(self.protected, purpose, self.payload)
            Ed25519PublicKey.from_public_bytes(public_key).verify(self.signature, signed)
        except InvalidSignature:
            raise SignatureError("the signature does not match") from None


def new_key() -> bytes:
    return secrets.token_bytes(32)


def public_key(private_key: bytes) -> bytes:
    return Ed25519PrivateKey.from_private_bytes(private_key).public_key().public_bytes_raw()


def sign(payload: bytes, private_key: bytes, purpose: bytes, protected: bytes = _EDDSA) -> bytes:
    signature = Ed25519PrivateKey.from_private_bytes(private_key).sign(_to_be_signed(protected, purpose, payload))
    return encoding.encode(Sign1(protected, {}, payload, signature))


def encrypt(plaintext: bytes, key: bytes, purpose: bytes, nonce: bytes | None = None) -> bytes:
    nonce = nonce or secrets.token_bytes(_NONCE_BYTES)
    return _envelope(nonce, ChaCha20Poly1305(key).encrypt(nonce, plaintext, _associated(purpose)))


def decrypt(message: bytes, key: bytes, purpose: bytes) -> bytes:
    # All before the ciphertext has one form. Matching it, a door never parses a stranger's nested megabytes.
    start = len(_envelope(bytes(_NONCE_BYTES), b"")) - 1
    nonce = message[start - _NONCE_BYTES : start]
    if len(message) <= start or message[:start] != _envelope(nonce, b"")[:-1]:
        raise FormatError("it is not an encrypted Badgegate file")
    ciphertext = encoding.decode(message[start:], bytes, "it", depth=0)
    try:
        return ChaCha20Poly1305(key).decrypt(nonce, ciphertext, _associated(purpose))
    except InvalidTag:
        raise SignatureError("it was made for another door, or is damaged") from None


def _to_be_signed(protected: bytes, purpose: bytes, payload: bytes) -> bytes:
    return cbor2.dumps(["Signature1", protected, purpose, payload])


def _associated(purpose: bytes) -> bytes:
    return cbor2.dumps(["Encrypt0", _CHACHA, purpose])


def _envelope(nonce: bytes, ciphertext: bytes) -> bytes:
    return cbor2.dumps(cbor2.CBORTag(_ENCRYPT0_TAG, [_CHACHA, {_IV: nonce}, ciphertext]))
