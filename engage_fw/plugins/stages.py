"""The stages, in the order that data passes through them."""

from attrs import frozen


@frozen
class Stage:
    name: str
    hooks: tuple[str, ...]
    default: tuple[str, ...] = ()
    many: bool = False  # takes any number of plugins, each with any of the hooks
    follows: str | None = None  # the stage whose results are its input
    infers: tuple[str, ...] = ()  # whatever its plugin declares

    @property
    def group(self) -> str:
        return f"engage.{self.name}"

    @property
    def flag(self) -> str:
        return "--plugin" if self.name == "extra" else f"--{self.name.replace('_', '-')}"


STAGES = {
    stage.name: stage
    for stage in (
        Stage("frame", ("plan_frames", "keep_frames"), ("uniform",)),
        Stage("face", ("detect_faces",), ("retinaface",), follows="frame"),
        Stage(
            "track",
            ("track_faces", "find_still_tracks", "find_resumed_tracks"),
            ("tiles",),
            follows="face",
        ),
        Stage(
            "privacy",
            ("exclude_regions", "watch_faces", "exclude_tracks", "match_person"),
            many=True,
        ),
        Stage("landmarks", ("find_landmarks",), ("dlib68",), follows="face"),
        Stage("head_pose", ("estimate_head_pose",), ("hopenet",), follows="face"),
        Stage(
            "attention",
            ("judge_looking_away",),
            ("usual-pose",),
            follows="head_pose",
            infers=("engagement",),
        ),
        Stage("emotion", ("estimate_emotion",), ("jaanet",), follows="face", infers=("emotion",)),
        Stage("yawn", ("detect_yawns",), ("lip-distance",), follows="face", infers=("engagement",)),
        Stage("audio", ("detect_audio_events",), ("densenet",)),
        Stage("tone", ("classify_tone",), ("mlp",), follows="audio", infers=("emotion",)),
        Stage("fusion", ("fuse",), ("rules",), infers=("engagement",)),
        Stage("extra", ("summarize", "analyze_frame", "analyze_clip", "draw_bands"), many=True),
        Stage("report", ("render_report",), ("csv", "html"), many=True),
    )
}
PICTURE_STAGES = (
    "frame",
    "face",
    "track",
    "privacy",
    "landmarks",
    "head_pose",
    "attention",
    "emotion",
    "yawn",
)
SOUND_STAGES = ("audio", "tone")
