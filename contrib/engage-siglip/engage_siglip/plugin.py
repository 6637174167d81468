import math
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import Factory, evolve, field, frozen

from engage_fw import Face, Measure, Plugin, hookimpl, load_plugin, option
from engage_siglip.files import TOKENIZER, WEIGHTS

SHARED_SIGNS = ("raised", "phone", "drinking")  # on which both models have an opinion
YAWN_LEAN = 1.4  # log-odds, tuned on real webcam frames: the small network misses many open yawns


def _for_rules(name: str, meaning: str, kind: type = float) -> Measure:
    return Measure(name, meaning, kind, infers=("engagement",), on_page=False)


def _described(name: str, description: str) -> Measure:
    # A description can ask for anything, such as "a bored person".
    return Measure(name, f"Looks like {description}.", infers=("emotion", "engagement"))


def _are_usable(_: object, __: object, behaviours: Mapping[str, str]) -> None:
    for name, description in behaviours.items():
        if not description.strip():
            raise ValueError(f"the behaviour {name!r} has no description")
        try:
            _described(name, description)
        except ValueError:
            raise ValueError(
                f"{name!r} cannot name a behaviour: use up to 60 letters, digits, spaces, _ and -"
            ) from None


def _agreed(score: float, log_odds: float) -> float:
    """The built-in network's score and SigLIP's log-odds as one score. SigLIP counts double."""
    odds = (score / max(1 - score, 1e-6) * math.exp(2 * log_odds)) ** (1 / 3)
    return float(odds / (1 + odds))


class Siglip(Plugin):
    """Phones, yawns, raised hands and behaviours that you describe, by SigLIP. It is slow."""

    api = 2
    licence = "Apache-2.0 AND CC-BY-NC-SA-4.0"  # it also runs the built-in `hands`
    code_licence = "Apache-2.0"
    infers = ()
    reusable = True
    models = (WEIGHTS, TOKENIZER)
    measures = (
        Measure("hand_raised", "A hand is held up beside or above the head.", engagement="for"),
        _for_rules("face_covered", "A hand or a drink hides the mouth or the eyes.", bool),
        evolve(
            _for_rules("phone", "A score from 0 to 1 that the person looks at a phone."),
            cause="used a phone",
        ),
        _for_rules("drinking", "A score from 0 to 1 that the person drinks."),
        _for_rules("hand_on_mouth", "A score from 0 to 1 that a hand lies over the mouth."),
        _for_rules("yawn_score", "A score from 0 to 1 that the person yawns."),
    )

    @frozen
    class Options:
        behaviours: dict[str, str] = field(
            default=Factory(dict),
            validator=_are_usable,
            metadata={"doc": 'More measures by name, such as notes = "a person writing notes".'},
        )
        smallest_face: int = option(20, "A face with fewer pixels of height is not measured.", 0)

    @classmethod
    def measures_for(cls, options: Any) -> list[Measure]:
        built_in = [measure for measure in cls.measures if measure.name not in options.behaviours]
        return built_in + [_described(*each) for each in options.behaviours.items()]

    def load(self) -> None:
        from engage_siglip.descriptions import Descriptions
        from engage_siglip.encoder import Encoder

        self.encoder = Encoder(WEIGHTS.locate(), TOKENIZER.locate(), self.context.device)
        self.descriptions = Descriptions(self.encoder.sentences, self.options.behaviours)
        self.hands: Any = load_plugin("measure", "hands", device=self.context.device)

    @hookimpl
    def measure_faces(self, faces: Sequence[Face]) -> list[dict[str, bool | float] | None]:
        from engage_siglip.encoder import portrait

        readable = [face for face in faces if face.box.h >= self.options.smallest_face]
        vectors = self.encoder.pictures(
            [portrait(rgb, box.xywh) for rgb, box in map(Face.in_tile, readable)]
        )
        results = {}
        for face, vector, scores in zip(
            readable, vectors, self.hands.scores(readable), strict=True
        ):
            odds = self.descriptions.built_in(vector)
            scores |= {sign: _agreed(scores[sign], odds[sign]) for sign in SHARED_SIGNS}
            yawn = _agreed(
                max(scores["hand_on_mouth"], scores["gaping"]), odds["yawning"] + YAWN_LEAN
            )
            own = self.descriptions.own(vector)
            results[face] = {**self.hands.as_measures(scores), "yawn_score": yawn, **own}
        return [results.get(face) for face in faces]
