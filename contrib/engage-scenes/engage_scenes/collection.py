"""A folder of videos for each class, and which of them were cut from one source."""

import logging
import re
from collections import defaultdict
from pathlib import Path

import pooch
from attrs import frozen

from engage_fw import ConfigError, MediaError, find_recordings

# The end of a clip's name: UCF-101's `_c01`, or `-clip2`, ` part 3` and the like.
CLIP_NUMBER = re.compile(r"[ _.-]+(c|clip|cut|part|seg|segment)[ _.-]?\d+$", re.IGNORECASE)
log = logging.getLogger("engage.scenes")


@frozen
class Video:
    path: Path
    label: str
    source: str


def _source(path: Path, own: Path) -> str:
    """A subfolder, or a clip's name without its number. Either may recur in other classes."""
    first, *deeper = path.relative_to(own).parts
    if deeper:
        return first.casefold()
    stem = CLIP_NUMBER.sub("", path.stem)
    return stem.casefold() if stem != path.stem else str(path)


def _without_copies(videos: list[Video]) -> list[Video]:
    """A copy on the other side of the split would flatter the score."""
    by_content: dict[str, Video] = {}
    for video in videos:
        try:
            first = by_content.setdefault(pooch.file_hash(video.path), video)
        except OSError as error:
            raise MediaError(f"cannot read {video.path}: {error.strerror}") from error
        if first.label != video.label:
            raise ConfigError(f"{first.path} and {video.path} are the same video in two classes")
        if first is not video:
            log.warning(f"{video.path} is left out: it is a copy of {first.path}")
    return list(by_content.values())


def check_sources(videos: list[Video], labels: list[str]) -> None:
    sources = defaultdict(set)
    for video in videos:
        sources[video.label].add(video.source)
    if scarce := [label for label in labels if len(sources[label]) < 2]:
        raise ConfigError(
            f"the class {scarce[0]} needs videos from two sources at least, one to train on and "
            "one to score on; a subfolder is one source, and so are the clips of one name"
        )


def read_collection(folder: Path) -> list[Video]:
    if not folder.is_dir():
        raise ConfigError(f"there is no folder {folder}")
    classes = (own for own in sorted(folder.iterdir()) if own.is_dir() and own.name[0] != ".")
    videos = [
        Video(path, own.name, _source(path, own))
        for own in classes
        for path in find_recordings(own, sound_files=False)
    ]
    labels = sorted({video.label for video in videos})
    if len(labels) < 2:
        raise ConfigError(f"{folder} must hold a folder of videos for each class, and two at least")
    check_sources(videos := _without_copies(videos), labels)
    return videos
