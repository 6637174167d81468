"""Face contact and aversion, alone and mutual, by speech act."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from engage_conversation.features import Array
from engage_conversation.gaze.elan import Annotations
from engage_conversation.gaze.labels import LABELS, NO_FACE, NO_GAZE

SIGNATURE = "Made by engage gaze summarize"
COLUMNS = ("actor", "speech_act", "gazer", "behaviour", "seconds", "share")
WHOLE_SESSION, BOTH = "(whole session)", "both"
KINDS = {"face contact": "face", "aversion": "averted", NO_FACE: NO_FACE, NO_GAZE: NO_GAZE}
MUTUAL = {"mutual contact": "face contact", "mutual aversion": "aversion"}
COLOURS = {
    "face contact": "#0072b2",
    "aversion": "#d55e00",
    NO_FACE: "#777777",
    NO_GAZE: "#cccccc",
    "mutual contact": "#56b4e9",
    "mutual aversion": "#e69f00",
}


def _behaviours(gaze: dict[str, Array]) -> dict[tuple[str, str], Array]:
    """For each gazer and behaviour, the milliseconds that show it."""
    shown = {
        (name, behaviour): np.isin(
            labels, [n for n, text in enumerate(LABELS) if text.startswith(start)]
        )
        for name, labels in gaze.items()
        for behaviour, start in KINDS.items()
    }
    for mutual, single in MUTUAL.items() if len(gaze) == 2 else ():
        shown[BOTH, mutual] = np.logical_and.reduce([shown[name, single] for name in gaze])
    return shown


def _periods(annotations: Annotations) -> Iterator[tuple[str, str, Array]]:
    length = len(next(iter(annotations.gaze.values())))
    yield "", WHOLE_SESSION, np.ones(length, bool)
    for actor, spans in annotations.acts.items():
        for act in sorted({span.label for span in spans}):
            during = np.zeros(length, bool)
            for span in (span for span in spans if span.label == act):
                during[round(span.start_s * 1000) : round(span.end_s * 1000)] = True
            yield actor, act, during


def summary_rows(annotations: Annotations) -> list[dict[str, Any]]:
    behaviours = _behaviours(annotations.gaze)
    return [
        dict(
            zip(
                COLUMNS,
                (
                    actor,
                    act,
                    gazer,
                    behaviour,
                    milliseconds / 1000,
                    milliseconds / max(1, int(during.sum())),
                ),
                strict=True,
            )
        )
        for actor, act, during in _periods(annotations)
        for (gazer, behaviour), shown in behaviours.items()
        for milliseconds in [int((shown & during).sum())]
    ]


def plot(rows: list[dict[str, Any]]) -> bytes:
    """A PNG with a panel for each gazer, and a stacked bar for each speech act."""
    from matplotlib.figure import Figure

    gazers = list(dict.fromkeys(row["gazer"] for row in rows))
    acts = list(
        dict.fromkeys(f"{row['actor']}: {row['speech_act']}".removeprefix(": ") for row in rows)
    )
    figure = Figure((2.5 + 3 * len(gazers), 1.6 + 0.35 * len(acts)), 130, layout="constrained")
    for gazer, axes in zip(
        gazers, figure.subplots(1, len(gazers), sharey=True, squeeze=False)[0], strict=True
    ):
        left = np.zeros(len(acts))
        for behaviour, colour in COLOURS.items():
            if shares := [
                row["share"]
                for row in rows
                if (row["gazer"], row["behaviour"]) == (gazer, behaviour)
            ]:
                axes.barh(
                    range(len(acts)),
                    shares,
                    left=left,
                    color=colour,
                    label=behaviour if gazer in (gazers[0], BOTH) else None,
                )
                left += shares
        axes.set(xlim=(0, 1), ylim=(len(acts) - 0.5, -0.5), xlabel="share of the time")
        axes.set_title(gazer, parse_math=False)
        axes.set_yticks(range(len(acts)), acts, parse_math=False)
    figure.legend(loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(file := io.BytesIO(), format="png", metadata={"Comment": SIGNATURE})
    return file.getvalue()
