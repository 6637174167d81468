"""What a model file says of itself: its labels, and how to make the features that it reads."""

from typing import Literal

from attrs import field, frozen, validators

AUDIO = "audio"  # the name of the built-in audio network among the extractors
MOST_SEGMENTS, SMALLEST_SIDE, LARGEST_SIDE = 300, 32, 1024


@frozen
class Extractor:
    """`name` is `audio`, a model on Hugging Face or a folder. `fingerprint` hashes its weights."""

    name: str
    fingerprint: str
    width: int = field(validator=[validators.ge(1), validators.le(65_536)])


@frozen
class Sampling:
    """A frame from each of `segments`, seen as a square of `side` pixels, or as ten crops."""

    segments: int = field(validator=[validators.ge(1), validators.le(MOST_SEGMENTS)])
    side: int = field(validator=[validators.ge(SMALLEST_SIDE), validators.le(LARGEST_SIDE)])
    ten_crop: bool = False


@frozen
class Card:
    labels: tuple[str, ...] = field(validator=validators.min_len(2))
    features: tuple[Extractor, ...] = field(validator=validators.min_len(1))
    sampling: Sampling
    pooling: Literal["netvlad", "lstm", "mean"]
