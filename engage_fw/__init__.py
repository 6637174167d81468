"""Which parts of a recorded event held the audience. Programs and plugins import from here."""

from engage_fw.api import analyze, analyze_pictures, load_plugin, load_report, open_recording
from engage_fw.errors import ConfigError, EngageError, MediaError, PluginError, PrivacyError
from engage_fw.media.tables import Line, read_table
from engage_fw.output.tables import csv_text, face_table
from engage_fw.plugins.base import API_VERSION, Context, Plugin, hookimpl, option
from engage_fw.plugins.models import ModelFile, model_folder
from engage_fw.privacy.names import is_name
from engage_fw.records.events import (
    AudioEventFound,
    Event,
    FrameAnalyzed,
    Progress,
    RunFinished,
    RunStarted,
)
from engage_fw.records.faces import (
    EMOTIONS,
    Detection,
    Expression,
    Face,
    FaceRecord,
    FrameRecord,
    HeadPose,
)
from engage_fw.records.frames import BLANK, Box, Frame, Recording
from engage_fw.records.people import Person, Region
from engage_fw.records.report import (
    Band,
    Interval,
    Labelled,
    Moment,
    Observations,
    Report,
    Timeline,
)
from engage_fw.records.sound import AUDIO_LABELS, SAMPLE_RATE, AudioEvent, Clip, Tone
from engage_fw.records.spans import Span, clock, joined

__all__ = [
    "API_VERSION",
    "AUDIO_LABELS",
    "BLANK",
    "EMOTIONS",
    "SAMPLE_RATE",
    "AudioEvent",
    "AudioEventFound",
    "Band",
    "Box",
    "Clip",
    "ConfigError",
    "Context",
    "Detection",
    "EngageError",
    "Event",
    "Expression",
    "Face",
    "FaceRecord",
    "Frame",
    "FrameAnalyzed",
    "FrameRecord",
    "HeadPose",
    "Interval",
    "Labelled",
    "Line",
    "MediaError",
    "ModelFile",
    "Moment",
    "Observations",
    "Person",
    "Plugin",
    "PluginError",
    "PrivacyError",
    "Progress",
    "Recording",
    "Region",
    "Report",
    "RunFinished",
    "RunStarted",
    "Span",
    "Timeline",
    "Tone",
    "analyze",
    "analyze_pictures",
    "clock",
    "csv_text",
    "face_table",
    "hookimpl",
    "is_name",
    "joined",
    "load_plugin",
    "load_report",
    "model_folder",
    "open_recording",
    "option",
    "read_table",
]
