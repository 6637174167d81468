"""Whether a licence allows commercial use. What is not known to allow it does not."""

import re
from collections.abc import Collection
from functools import cache
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any

from engage_fw.errors import ConfigError
from engage_fw.records.rules import Rules

_CC_VERSIONS = ("2.0", "2.5", "3.0", "4.0")
_GNU = ("GPL-2.0", "GPL-3.0", "LGPL-2.1", "LGPL-3.0", "AGPL-3.0")
COMMERCIAL = (
    *("0BSD", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "BSL-1.0", "CC0-1.0", "EPL-2.0"),
    *("EUPL-1.2", "ISC", "MIT", "MIT-0", "MPL-2.0", "PSF-2.0", "Unlicense", "Zlib"),
    *(f"CC-{kind}-{version}" for kind in ("BY", "BY-SA") for version in _CC_VERSIONS),
    *(f"{name}-{reach}" for name in _GNU for reach in ("only", "or-later")),
)
"""The SPDX identifiers that count as allowing commercial use. Some of them set other conditions."""

OWN_PACKAGE, OWN_CODE = "engage-fw", "Apache-2.0"


@cache
def allows_commercial_use(expression: str | None, accepted: tuple[str, ...] = ()) -> bool:
    """Whether an SPDX expression can be met with the `COMMERCIAL` and the `accepted` licences."""
    from license_expression import AND, OR, Licensing

    known = {name.casefold() for name in (*COMMERCIAL, *accepted)}

    def allows(part: Any) -> bool:
        if isinstance(part, AND | OR):
            return (all if isinstance(part, AND) else any)(map(allows, part.args))
        return str(part).casefold() in known

    try:
        parsed = Licensing().parse(expression, simple=True)
    except Exception:  # the parser raises several built-in types beside its own
        return False
    return parsed is not None and allows(parsed)


def licence_obstacle(licence: str | None, code_licence: str | None, rules: Rules) -> str | None:
    """Why the policies refuse something under these licences, if they do."""
    for accepted in rules.commercial_use:
        for each in licence, code_licence:
            if not each:
                return "has no stated licence, and the policy requires commercial use"
            if not allows_commercial_use(each, accepted):
                return (
                    f"is under {each}, which is not known to allow the commercial use "
                    "that the policy requires"
                )
    return None


def refuse_package(kind: str, entry: EntryPoint, rules: Rules) -> None:
    """Sources and commands are functions, so their package's metadata states their licence."""
    stated = entry.dist and entry.dist.metadata.get_all("License-Expression")
    licence = stated[0] if stated else None
    if entry.dist and entry.dist.name == OWN_PACKAGE:  # its sources run none of its weights
        licence = OWN_CODE
    if obstacle := licence_obstacle(licence, licence, rules):
        raise ConfigError(f"{kind} {entry.name!r} {obstacle}")


def licence_of_file(path: Path) -> str | None:
    """What the file `PATH.license` states, in the format of the REUSE specification."""
    try:
        text = Path(f"{path}.license").read_text("utf-8-sig", "replace")
    except OSError:
        return None
    stated = [each.strip() for each in re.findall(r"SPDX-License-Identifier:(.*)", text)]
    return all_of(stated) if stated else None


def all_of(licences: Collection[str | None]) -> str | None:
    """The expression that requires each of these, or None if one of them is unknown."""
    terms = list(dict.fromkeys(filter(None, licences)))
    if not all(licences):
        return None
    is_choice = re.compile(r"\bOR\b", re.IGNORECASE).search
    return " AND ".join(f"({t})" if len(terms) > 1 and is_choice(t) else t for t in terms)
