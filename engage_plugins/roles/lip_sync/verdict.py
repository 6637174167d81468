"""Who presents: they talk in many of the bursts, and their jaw keeps time with the sound."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from engage_fw import FrameRecord, Span
from engage_fw.crops import Array
from engage_plugins.roles.lip_sync.jaw import Trace
from engage_plugins.roles.lip_sync.voice import Loudness

DELAYS_S = np.arange(-0.16, 0.25, 0.04)  # of the sound; a call does not keep it in step
USUAL_CORRELATION = 0.35  # between a speaker's jaw and their loudness, on a webcam
INDEPENDENT_STEPS, INDEPENDENT_DELAYS = 0.6, 5  # a share, and a count
# Log odds that moving lips are the ones heard: of the only face in view, of the only one that
# moves them whenever there is speech, and of any other.
ODDS_ALONE, ODDS_STEADY, ODDS_OTHERWISE = 0.0, -1.0, -3.0
STEADY_SHARE, STEADY_BURSTS = 0.75, 3
FLOOR_SHARE = 0.45
TURN_S, TURN_BURSTS = 360, 4  # a talk of their own in a longer event
SHORTEST_STAY_S = 150


def _standard(values: Array) -> Array:
    centred = values - values.mean(-1, keepdims=True)
    return np.asarray(centred / (centred.std(-1, keepdims=True) + 1e-9))


def in_step(traces: Sequence[Trace], loudness: Loudness) -> float:
    """The log likelihood ratio of these being the jaw that is heard, against any other motion."""
    products = [
        _standard(np.diff(loudness.at(trace.times_s + DELAYS_S[:, None]))) * _standard(trace.speeds)
        for trace in traces
    ]
    steps = np.concatenate(products, axis=1)
    margin = float(steps.mean(1).max()) - USUAL_CORRELATION / 2
    count = INDEPENDENT_STEPS * int(steps.shape[1])
    return count * USUAL_CORRELATION * margin - math.log(INDEPENDENT_DELAYS)


def holds_the_floor(talks: Mapping[float, bool], stay: Span) -> bool:
    """`talks` says of each burst with speech, by its time, whether the person talks in it."""
    times_s, talking = np.array(list(talks)), np.array(list(talks.values()))
    if talking.sum() < min(2, len(talks)):
        return False
    # Speaker view shows someone only while they ask, so a short stay is set against all speech.
    present = (stay.start_s <= times_s) & (times_s <= stay.end_s)
    if talking[present | (stay.duration_s < SHORTEST_STAY_S)].mean() >= FLOOR_SHARE:
        return True
    starts_s = times_s[talking & (times_s <= times_s[-1] - TURN_S / 2)]
    turns = (talking[(start_s <= times_s) & (times_s <= start_s + TURN_S)] for start_s in starts_s)
    return any(turn.sum() >= max(TURN_BURSTS, STEADY_SHARE * len(turn)) for turn in turns)


def _people(
    frames: Sequence[FrameRecord], resumed: Mapping[int, int]
) -> tuple[dict[int, int], dict[int, Span]]:
    """The person behind each live track, and from when to when each person is seen."""
    person_of, first_s, last_s = {}, dict[int, float](), {}
    for frame in frames:
        for face in frame.counted:
            person = person_of[face.track] = resumed.get(face.track, face.track)
            first_s.setdefault(person, frame.time_s)
            last_s[person] = frame.time_s
    return person_of, {person: Span(first_s[person], last_s[person]) for person in first_s}


def presenters(
    bursts: Mapping[float, Sequence[Trace]],
    loudness: Loudness,
    frames: Sequence[FrameRecord],
    resumed: Mapping[int, int],
) -> set[int]:
    """The presenters' tracks. `bursts` are by time."""
    person_of, stays = _people(frames, resumed)
    talking: dict[int, dict[float, Trace]] = defaultdict(dict)
    heard: dict[float, int] = {}  # the bursts with speech, and how many people each shows
    for time_s, traces in bursts.items():
        live = [trace for trace in traces if trace.track in person_of]
        for trace in (trace for trace in live if loudness.is_voiced(trace.times_s)):
            if trace.is_talking:
                talking[person_of[trace.track]][time_s] = trace
            heard[time_s] = len(live)
    candidates = [
        person
        for person, traces in talking.items()
        if holds_the_floor({time_s: time_s in traces for time_s in heard}, stays[person])
    ]

    def odds(person: int) -> float:
        if all(heard[time_s] == 1 for time_s in talking[person]):
            return ODDS_ALONE
        own = talking[person].keys()
        is_steady = len(own) >= max(STEADY_BURSTS, STEADY_SHARE * len(heard))
        has_rival = any(len(own & talking[p].keys()) > 1 for p in candidates if p != person)
        return ODDS_STEADY if is_steady and not has_rival else ODDS_OTHERWISE

    found = {p for p in candidates if odds(p) + in_step(list(talking[p].values()), loudness) > 0}
    return {track for track, person in person_of.items() if person in found}
