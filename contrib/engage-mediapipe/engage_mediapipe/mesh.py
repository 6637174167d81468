"""What the inputs and outputs of the Face Landmarker's networks stand for."""

EYE_CORNERS = 33, 263  # the outer ones, from the left of the picture

# The vertices nearest to the 68 points of iBUG 300-W.
JAW = [127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356]
BROWS = [70, 63, 105, 66, 107, 336, 296, 334, 293, 300]
NOSE = [168, 197, 5, 4, 98, 97, 2, 326, 327]
EYES = [33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380]
OUTER_LIPS = [61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181]
INNER_LIPS = [78, 82, 13, 312, 308, 317, 14, 87]
IBUG_VERTICES = JAW + BROWS + NOSE + EYES + OUTER_LIPS + INNER_LIPS

# fmt: off
# The vertices that the blendshape network reads.
BLENDSHAPE_VERTICES = [
    0, 1, 4, 5, 6, 7, 8, 10, 13, 14, 17, 21, 33, 37, 39, 40, 46, 52, 53, 54, 55, 58, 61, 63, 65, 66,
    67, 70, 78, 80, 81, 82, 84, 87, 88, 91, 93, 95, 103, 105, 107, 109, 127, 132, 133, 136, 144,
    145, 146, 148, 149, 150, 152, 153, 154, 155, 157, 158, 159, 160, 161, 162, 163, 168, 172, 173,
    176, 178, 181, 185, 191, 195, 197, 234, 246, 249, 251, 263, 267, 269, 270, 276, 282, 283, 284,
    285, 288, 291, 293, 295, 296, 297, 300, 308, 310, 311, 312, 314, 317, 318, 321, 323, 324, 332,
    334, 336, 338, 356, 361, 362, 365, 373, 374, 375, 377, 378, 379, 380, 381, 382, 384, 385, 386,
    387, 388, 389, 390, 397, 398, 400, 402, 405, 409, 415, 454, 466, *range(468, 478),
]
# fmt: on


def _each_side(*shapes: str) -> list[str]:
    return [shape + side for shape in shapes for side in ("Left", "Right")]


BLENDSHAPES = [
    "_neutral",
    *sorted(
        [
            *("browInnerUp", "cheekPuff", "jawForward", "jawOpen", "mouthClose", "mouthFunnel"),
            *("mouthPucker", "mouthRollLower", "mouthRollUpper", "mouthShrugLower"),
            "mouthShrugUpper",
            *_each_side("browDown", "browOuterUp", "cheekSquint", "eyeBlink", "eyeLookDown"),
            *_each_side("eyeLookIn", "eyeLookOut", "eyeLookUp", "eyeSquint", "eyeWide", "jaw"),
            *_each_side("mouth", "mouthDimple", "mouthFrown", "mouthLowerDown", "mouthPress"),
            *_each_side("mouthSmile", "mouthStretch", "mouthUpperUp", "noseSneer"),
        ]
    ),
]
