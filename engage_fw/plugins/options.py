"""A plugin's options, from the settings' tables."""

from pathlib import Path, PurePath
from typing import Any

import attrs

from engage_fw.config.settings import Settings
from engage_fw.config.structuring import structured
from engage_fw.errors import ConfigError
from engage_fw.plugins.catalog import Catalog


def options_for(stage: str, name: str, settings: Settings, catalog: Catalog) -> Any:
    """From `[plugins.NAME]`, and over that from `[plugins."STAGE.NAME"]`.

    Plugins of two stages may share a name, and with it the first table. Each takes its own keys.
    """
    kind = catalog.load(stage, name)
    shared, own = (_table(settings, key) for key in (name, f"{stage}.{name}"))
    namesakes = (other for other in catalog.entries if shared and name in catalog.entries[other])
    for other in namesakes:
        if (namesake := catalog.load(other, name)) is kind:
            continue
        for key in shared.keys() & attrs.fields_dict(namesake.Options).keys():
            if key not in attrs.fields_dict(kind.Options):
                del shared[key]
            elif name in settings.chosen(other):
                raise ConfigError(
                    f"two plugins named {name!r} have the option {key!r}; "
                    f"set {stage}.{name}.{key} or {other}.{name}.{key}"
                )
    return structured(kind.Options, shared | own, f"options of {name}")


def _table(settings: Settings, key: str) -> dict[str, Any]:
    return {name.replace("-", "_"): value for name, value in settings.plugins.get(key, {}).items()}


def publishable(options: Any) -> dict[str, Any]:
    """The options as a report holds them, naming no folder of the machine that made it."""
    return attrs.asdict(options, value_serializer=lambda _, __, value: _publishable(value))


def _publishable(value: Any) -> Any:
    if isinstance(value, PurePath) or (isinstance(value, str) and Path(value).is_absolute()):
        return PurePath(value).name
    return (
        value if isinstance(value, bool | int | float | list | tuple | dict | None) else str(value)
    )
