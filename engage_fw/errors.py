"""Errors that carry a message for the user. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class EngageError(Exception):
    """The base class of engage's errors. Its message is meant for the user."""

    exit_status = 1


class ConfigError(EngageError):
    """The flags, a config file or the choice of plugins cannot work."""

    exit_status = 2


class MediaError(EngageError):
    """A recording or picture cannot be read."""


class PluginError(EngageError):
    """A plugin raised an exception, or broke the contract of a hook."""


class PrivacyError(EngageError):
    """An exclusion cannot be guaranteed, so the run stops."""


class Cancelled(EngageError):
    """The analysis was stopped by `Session.cancel`."""

    exit_status = 130


def unknown(kind: str, name: str, known: Iterable[str]) -> ConfigError:
    """An error for a name that is not among the known ones, with the nearest of them."""
    choices = sorted(known)
    if nearest := get_close_matches(name.lower(), choices, n=1):
        hint = f"did you mean {nearest[0]!r}?"
    else:
        hint = f"choose from {', '.join(choices)}" if choices else "there are none"
    return ConfigError(f"unknown {kind} {name!r}; {hint}")
