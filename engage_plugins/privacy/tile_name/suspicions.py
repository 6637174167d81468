"""Faces whose caption may mislead: a second person in a tile, or someone under another name."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator
from itertools import pairwise

from engage_plugins.privacy.tile_name.history import History, Sighting

BRIEF_VISIT = 0.2  # of a tile's sightings
SAME_PLACE = 0.6  # intersection over union


def unnamed_company(history: History) -> set[int]:
    """The tracks that share a tile, and so may not be the person whom its caption names.

    Someone who only drops in does not make the tile's owner doubtful, and nor does a portrait.
    """
    by_name = defaultdict(list)
    for sighting in (each for screen in history.screens for each in screen if each.tracks):
        by_name[sighting.key or sighting].append(sighting)
    company: set[int] = set()
    for sightings in by_name.values():
        crowded = [each for each in sightings if len(_people(history, each)) > 1]
        if sightings[0].key and len(crowded) > BRIEF_VISIT * len(sightings):
            company.update(track for each in sightings for track in each.tracks)
        for each in (each for each in sightings if len(each.tracks) > 1):
            people = sorted(_people(history, each), key=history.tracks.__getitem__, reverse=True)
            counts = [history.tracks[track] for track in people]
            has_owner = all(count <= BRIEF_VISIT * counts[0] for count in counts[1:])
            company.update(set(each.tracks) - set(people[:1] if has_owner else ()))
    return company


def _people(history: History, sighting: Sighting) -> list[int]:
    return [track for track in sighting.tracks if not history.is_still(track)]


def _by_label(history: History) -> list[list[Sighting]]:
    """The sightings of each name. A name that two tiles show at once is split up by track."""
    counts = (Counter(each.key for each in screen) for screen in history.screens)
    shared = {key for each in counts for key, count in each.items() if count > 1}
    labels: dict[Hashable, list[Sighting]] = defaultdict(list)
    for each in (each for screen in history.screens for each in screen if each.key):
        labels[each.key, each.tracks[:1] if each.key in shared else None].append(each)
    return list(labels.values())


def _successions(history: History, theirs: Collection[Sighting]) -> Iterator[Sighting]:
    """The tiles that stood in the place of one of theirs, just before or after it."""
    for pair in pairwise(history.screens):
        for screen, other_screen in pair, pair[::-1]:
            for own in (each for each in screen if each in theirs):
                yield from (o for o in other_screen if o.tile.box.iou(own.tile.box) > SAME_PLACE)


def tracks_of(sightings: Collection[Sighting]) -> list[int]:
    return sorted({track for each in sightings for track in each.tracks})


def under_other_names(history: History, theirs: Collection[Sighting]) -> set[Sighting]:
    """The sightings of each name that the person of `theirs` may have had at another time.

    Such a name is never on screen together with theirs, and its tile looks like theirs. Where one
    takes the other's place, it is enough that nothing shows them to differ.
    """
    known, labels = set(theirs), _by_label(history)
    times = {each.time_s for each in theirs}
    apart = [label for label in labels if times.isdisjoint(each.time_s for each in label)]
    while known and apart:
        own_tracks, neighbours = tracks_of(known), set(_successions(history, known))
        suspects = [
            label
            for label in apart
            if (likeness := history.likeness(own_tracks, tracks_of(label))) == 2
            or (likeness != 0 and not neighbours.isdisjoint(label))
        ]
        if not suspects:
            break
        known.update(*suspects)
        apart = [label for label in apart if label not in suspects]
    return known - set(theirs)
