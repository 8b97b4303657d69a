"""Every error that Badgegate raises on purpose. Each message names the cause and, where there is one, the remedy."""


class BadgegateError(Exception):
    """The base of them all; commands print it without a traceback."""


class FormatError(BadgegateError):
    """Bytes or text are not what they should be: damaged, too large, or of an unknown version."""


class SignatureError(BadgegateError):
    """A message was altered, or made with another key."""


class BundleError(BadgegateError):
    """A door cannot use this bundle."""


class PhotoError(BadgegateError):
    """A picture cannot be read, or cannot become a card's portrait."""


class ConfigError(BadgegateError):
    """A file that a person edits has a mistake in it."""


class HardwareError(BadgegateError):
    """A camera, pin or other device is missing or has failed."""


class LinkError(BadgegateError):
    """The broker cannot be reached, or has broken off."""


class SiteError(BadgegateError):
    """The workstation cannot do what was asked with this site."""
