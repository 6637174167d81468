"""Source plugins: functions in the group `engage.source`, each named after an address scheme."""

import os
import re
from importlib.metadata import entry_points

from engage_fw.errors import ConfigError, EngageError, PluginError, unknown
from engage_fw.plugins.licences import refuse_package
from engage_fw.records.feeds import Feed, FeedRequest
from engage_fw.records.limits import LONGEST_S
from engage_fw.records.rules import Rules

GROUP = "engage.source"


def _scheme_of(address: str, known: set[str]) -> str:
    if address == "-":
        return "pipe"
    scheme = address.partition(":")[0].lower()
    if scheme in known and not os.path.isfile(address):  # noqa: PTH113 (Path raises on long names)
        return scheme
    if re.match(r"[a-z][a-z0-9+.-]+://", address, re.IGNORECASE):
        raise unknown("kind of source", scheme, known)
    return "file"


def feed_for(request: FeedRequest, rules: Rules) -> Feed:
    """Ask the plugin that the address names. Nothing is opened yet."""
    if request.wait_s is not None and not 0 <= request.wait_s <= LONGEST_S:
        raise ConfigError(f"--wait takes 0 to {LONGEST_S} seconds, not {request.wait_s:g}")
    installed = entry_points(group=GROUP)
    scheme = _scheme_of(request.address, set(installed.names))
    entries = installed.select(name=scheme)
    if len(entries) != 1:
        raise ConfigError(f"{len(entries)} packages provide the source plugin {scheme!r}, not one")
    refuse_package("source plugin", entries[scheme], rules)
    try:
        feed = entries[scheme].load()(request)
    except EngageError:
        raise
    except Exception as error:
        raise PluginError(
            f"source plugin {scheme!r} failed: {type(error).__name__}: {error}"
        ) from error
    if not isinstance(feed, Feed):
        raise PluginError(f"source plugin {scheme!r} must return an engage_fw.Feed")
    if request.listen and not feed.reconnects:
        raise ConfigError("--listen is for the address of a stream")
    return feed
