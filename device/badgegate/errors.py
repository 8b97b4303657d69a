"""Every error that Badgegate raises on purpose. Its message is for people, and its `code` is for programs."""

from enum import StrEnum


class ErrorCode(StrEnum):
    """This says what went wrong. A code never changes, whatever becomes of the message."""

    # Each class of error has a general code.
    FAILED = "failed"
    BAD_FORMAT = "bad-format"
    BAD_SIGNATURE = "bad-signature"
    BAD_BUNDLE = "bad-bundle"
    BAD_PHOTO = "bad-photo"
    BAD_CONFIG = "bad-config"
    HARDWARE = "hardware"
    LINK = "link"
    REFUSED = "refused"
    # The rest name causes that a caller may want to act on.
    NEWER_FORMAT = "newer-format"
    OLDER_BUNDLE = "older-bundle"
    MISSING_LIBRARY = "missing-library"
    NOT_A_SITE = "not-a-site"
    UNFINISHED_SITE = "unfinished-site"
    UNFINISHED_RESTORE = "unfinished-restore"
    NEEDS_PASSPHRASE = "needs-passphrase"
    WRONG_PASSPHRASE = "wrong-passphrase"
    CHANGED_MEANWHILE = "changed-meanwhile"
    NO_SUCH_HOLDER = "no-such-holder"
    NO_SUCH_DOOR = "no-such-door"
    NO_SUCH_KEY = "no-such-key"
    ID_IN_USE = "id-in-use"
    DOOR_EXISTS = "door-exists"
    CARD_EXPIRED = "card-expired"
    CARD_NOT_WORKING = "card-not-working"
    CARD_UNRECORDED = "card-unrecorded"
    CARD_FILE_DAMAGED = "card-file-damaged"
    HOLDER_SUSPENDED = "holder-suspended"
    VISITORS_ONLY = "visitors-only"
    NO_CARDS = "no-cards"
    FEW_CAPTURES = "few-captures"
    NEEDS_FACE_DETECTOR = "needs-face-detector"
    DOWNLOAD_FAILED = "download-failed"
    BAD_HOST = "bad-host"
    DOUBTFUL_CLOCK = "doubtful-clock"
    NOT_PUBLISHED = "not-published"
    HOLDER_HAS_LEFT = "holder-has-left"
    JUST_RESTORED = "just-restored"
    DOOR_IN_POLICY = "door-in-policy"
    UNKNOWN_COLUMN = "unknown-column"
    NO_PHOTO = "no-photo"
    BAD_LINK = "bad-link"
    BAD_NAME = "bad-name"
    WRONG_PASSWORD = "wrong-password"
    WEAK_PASSWORD = "weak-password"
    NO_SUCH_FOLDER = "no-such-folder"
    NOT_REMOTE = "not-remote"
    BAD_ADDRESS = "bad-address"
    POLICY_OUTDATED = "policy-outdated"


class BadgegateError(Exception):
    """This is the base of all of Badgegate's errors. Commands print it without a traceback."""

    code = ErrorCode.FAILED

    def __init__(self, message: str, code: ErrorCode | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class FormatError(BadgegateError):
    """Bytes or text are damaged, too large, or of an unknown version."""

    code = ErrorCode.BAD_FORMAT


class SignatureError(BadgegateError):
    """A message was altered, or made with another key."""

    code = ErrorCode.BAD_SIGNATURE


class BundleError(BadgegateError):
    """A door cannot use this bundle."""

    code = ErrorCode.BAD_BUNDLE


class PhotoError(BadgegateError):
    """A picture cannot be read, or cannot become a card's portrait."""

    code = ErrorCode.BAD_PHOTO


class ConfigError(BadgegateError):
    """A file that a person edits has a mistake in it."""

    code = ErrorCode.BAD_CONFIG


class HardwareError(BadgegateError):
    """A camera, pin or other device is missing or has failed."""

    code = ErrorCode.HARDWARE


class LinkError(BadgegateError):
    """The broker cannot be reached, or has broken off."""

    code = ErrorCode.LINK


class SiteError(BadgegateError):
    """The office cannot do what was asked with this site."""

    code = ErrorCode.REFUSED
