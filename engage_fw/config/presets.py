"""Presets: named sets of settings that lie beneath the user's own."""

from collections.abc import Mapping
from typing import Any

from engage_fw.errors import unknown

PRESETS: Mapping[str, Mapping[str, Any]] = {
    # The method of Vrochidis et al. (2024): no measures, and each stage's rule as published.
    "paper": {
        "measure": ("none",),
        "plugins": {
            "usual-pose": {"adapt": False},
            "jaanet": {"method": "facs"},
            "lip-distance": {"spare_expressions": False},
            "rules": {"emotion_engages": True},
        },
    },
}


def preset_named(name: str) -> Mapping[str, Any]:
    if name not in PRESETS:
        raise unknown("preset", name, PRESETS)
    return PRESETS[name]
