"""The session as an ELAN file, and back with the researcher's work in it."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen
from pympi.Elan import Eaf

from engage_conversation.features import Array
from engage_conversation.gaze.labels import LABELS
from engage_conversation.gaze.session import Session
from engage_fw import ConfigError, Labelled, clock

FILE_NAME = "pair.eaf"
GAZE, CORRECTION, ACT = " gaze", " gaze correction", " speech act"
UNLABELLED = -1


def _milliseconds(span: Labelled) -> tuple[int, int]:
    return round(span.start_s * 1000), round(span.end_s * 1000)


def to_elan(session: Session, gaze: Mapping[str, Sequence[Labelled]], folder: Path) -> bytes:
    eaf = Eaf(author="engage")
    eaf.remove_tier("default")
    tiers: dict[str, Sequence[Labelled]] = {"segments": session.segments}
    for view in session.views:
        name, video = view.wearer.name, view.wearer.video.absolute()
        relative = Path(os.path.relpath(video, folder)).as_posix()
        eaf.add_linked_file(video.as_uri(), relative, "video/*", str(round(view.start_s * 1000)))
        blanks = [Labelled(segment.start_s, segment.end_s, "") for segment in session.segments]
        tiers |= {name + ACT: blanks, name + GAZE: gaze[name], name + CORRECTION: ()}
    for tier, spans in tiers.items():
        eaf.add_tier(tier)
        for (start, end), span in zip(map(_milliseconds, spans), spans, strict=True):
            if start < end:
                eaf.add_annotation(tier, start, end, span.label)
    with tempfile.TemporaryDirectory() as scratch:
        eaf.to_file(str(path := Path(scratch, FILE_NAME)))
        return path.read_bytes()


@frozen
class Annotations:
    """By wearer. `gaze` has an index into LABELS for each millisecond."""

    gaze: dict[str, Array]
    acts: dict[str, list[Labelled]]


def _spans(eaf: Any, tier: str) -> list[Labelled]:
    if tier not in eaf.get_tier_names():
        raise KeyError(tier)
    return [
        Labelled(a / 1000, b / 1000, text)
        for a, b, value, *_ in eaf.get_annotation_data_for_tier(tier)
        if (text := " ".join((value or "").casefold().split()))
    ]


def read_elan(path: Path) -> Annotations:
    if not path.is_file():
        raise ConfigError(f"{path} does not exist; `engage gaze label` makes it")
    try:
        eaf = Eaf(str(path), suppress_version_warning=True)
        names = [tier.removesuffix(GAZE) for tier in eaf.get_tier_names() if tier.endswith(GAZE)]
        tiers = {
            (name, kind): _spans(eaf, name + kind)
            for name in names
            for kind in (GAZE, CORRECTION, ACT)
        }
    except KeyError as error:
        raise ConfigError(f"{path} lacks the tier {error}") from error
    except Exception as error:  # pympi raises the bare class
        raise ConfigError(f"{path} is not an ELAN file") from error
    if not names:
        raise ConfigError(f"{path} has no gaze tier")
    length = max((_milliseconds(span)[1] for spans in tiers.values() for span in spans), default=0)
    known = {re.sub(r"\W", "", text): index for index, text in enumerate(LABELS)}
    gaze = {name: np.full(length, UNLABELLED, np.int8) for name in names}
    for name in names:
        for span in tiers[name, GAZE] + tiers[name, CORRECTION]:  # so corrections win
            index = known.get(re.sub(r"[\W_]", "", span.label))
            if index is None:
                raise ConfigError(
                    f"{path}: {name}'s gaze at {clock(span.start_s)} is {span.label!r}; "
                    f"use one of {', '.join(LABELS)}"
                )
            gaze[name][slice(*_milliseconds(span))] = index
    acts = {
        name: [
            Labelled(s.start_s, s.end_s, act.strip())
            for s in tiers[name, ACT]
            for act in s.label.split(";")
            if act.strip()
        ]
        for name in names
    }
    return Annotations(gaze, acts)
