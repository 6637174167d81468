"""Action units and an emotion, by rules on the blendshapes."""

from engage_fw import Expression
from engage_mediapipe.landmarker import Mesh

# The blendshape for each unit, and the value from which it is active, set on CK+'s odd subjects.
UNITS = {
    "AU01": ("browInnerUp", 0.17),
    "AU02": ("browOuterUp", 0.34),
    "AU04": ("browDown", 0.3),
    "AU05": ("eyeWide", 0.089),
    "AU06": ("eyeSquint", 0.46),
    "AU09": ("mouthUpperUp", 0.013),
    "AU12": ("mouthSmile", 0.7),
    "AU15": ("mouthFrown", 0.015),
    "AU17": ("mouthShrugLower", 0.21),
    "AU20": ("mouthStretch", 0.34),
    "AU25": ("mouthLowerDown", 0.016),
    "AU26": ("jawOpen", 0.21),
}
# After EMFACS's prototypes. The first emotion whose blendshapes all pass their limits is shown.
PROTOTYPES = {
    "happiness": {"mouthSmile": 0.35},
    "fear": {"eyeWide": 0.02, "mouthStretch": 0.2},
    "surprise": {"browInnerUp": 0.15, "eyeWide": 0.015, "jawOpen": 0.05},
    "disgust": {"browDown": 0.3, "eyeSquint": 0.45, "mouthUpperUp": 0.02},
    "anger": {"browDown": 0.6},
    "sadness": {"mouthFrown": 0.2},
}


def expression_of(mesh: Mesh) -> Expression:
    def strength(shape: str, limit: float) -> float:
        value = mesh.shape(shape)
        return value / (value + limit)

    shown = (
        emotion
        for emotion, limits in PROTOTYPES.items()
        if all(mesh.shape(shape) > limit for shape, limit in limits.items())
    )
    units = {unit: strength(*each) for unit, each in UNITS.items()}
    return Expression(next(shown, "neutral"), units)
