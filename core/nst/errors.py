"""Errors whose message is written for the user."""


class NstError(Exception):
    """Something the user can put right; the message names the cause."""


class SettingsError(NstError, ValueError):
    """A setting is out of range or cannot be met on this machine."""


class StyleError(NstError):
    """A style is unknown, or its file cannot be used."""


class PictureError(NstError):
    """A picture cannot be read, painted or stored."""


class Cancelled(NstError):  # noqa: N818 (an outcome, not a fault)
    """The caller asked for the work to stop."""
