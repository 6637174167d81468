"""From how well a picture fits each description to the log-odds of each behaviour."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from engage_fw.crops import Array

# The mean vector of people who do nothing. Some sentences fit every picture of a person better than
# others do, and measuring from this point takes that out.
ORDINARY = Path(__file__).with_name("ordinary.safetensors")
TEMPLATES = ("a photo of {}", "a webcam picture of {}")
SCALE = 117  # SigLIP's own, from cosines to logits
BUILT_IN = {
    "attending": (
        "looking at the camera",
        "sitting still and listening",
        "watching a screen attentively",
    ),
    "resting": (
        "resting their head on their hand",
        "resting their chin on their hand",
        "tilting their head",
    ),
    "phone": (
        "looking down at a phone",
        "texting on a smartphone",
        "holding a phone",
        "looking down",
    ),
    "yawning": (
        "yawning",
        "yawning with the mouth wide open",
        "yawning and covering their mouth with a hand",
        "covering their mouth with a hand",
    ),
    "drinking": ("drinking from a cup", "drinking from a bottle", "drinking a glass of water"),
    "raised": (
        "raising a hand",
        "raising their hand to ask a question",
        "with one arm up in the air",
        "waving a hand",
    ),
    "other": (
        "laughing",
        "talking",
        "with their eyes closed, asleep",
        "covering their eyes with a hand",
    ),
}
# Logits, tuned on real webcam frames. Most people attend.
PRIORS = {"attending": 1.5, "drinking": -1.5}
# A team's own behaviour must fit this much better than the built-in ones do on average, and at
# most that much worse than the best of them.
LEAD, LAG = 2.5, 4.5


class Descriptions:
    def __init__(self, encode: Callable[[Sequence[str]], Array], own: Mapping[str, str]) -> None:
        def direction(subjects: Sequence[str]) -> Array:
            return np.asarray(encode([t.format(s) for t in TEMPLATES for s in subjects]).mean(0))

        self._ordinary = load_file(ORDINARY)["vector"]
        self._built_in = np.array(
            [direction([f"a person {doing}" for doing in each]) for each in BUILT_IN.values()]
        )
        self._own = {name: direction([text]) for name, text in own.items()}

    def _fit(self, picture: Array, directions: Array) -> Array:
        return np.asarray(SCALE * directions @ (picture - self._ordinary))

    def built_in(self, picture: Array) -> dict[str, float]:
        """The log-odds of each of BUILT_IN against the others."""
        fits = self._fit(picture, self._built_in) + [PRIORS.get(name, 0) for name in BUILT_IN]
        return {
            name: float(fits[n] - np.logaddexp.reduce(np.delete(fits, n)))
            for n, name in enumerate(BUILT_IN)
        }

    def own(self, picture: Array) -> dict[str, bool]:
        """Whether the picture shows each of the team's own behaviours."""
        fits = self._fit(picture, self._built_in)
        least = max(fits.mean() + LEAD, fits.max() - LAG)
        return {name: bool(self._fit(picture, each) > least) for name, each in self._own.items()}
