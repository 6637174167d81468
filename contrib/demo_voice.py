"""Read the demo's transcript aloud: `python -m contrib.demo_voice en_US-ljspeech-medium.onnx`.

This needs piper-tts, and that voice from https://huggingface.co/rhasspy/piper-voices.
"""

import sys

import av
import numpy as np
from piper import PiperVoice, SynthesisConfig

from engage_fw.media.transcript import read_transcript
from engage_fw.tools.lecture.recording import DURATION_S, TRANSCRIPT, VOICE

BITS_PER_SECOND, GAIN = 10_000, 0.5


def main(model: str) -> None:
    voice = PiperVoice.load(model)
    pace = SynthesisConfig(length_scale=1.15)  # a lecturer is slower than a reader
    rate = voice.config.sample_rate
    samples = np.zeros(DURATION_S * rate, np.float32)
    for cue in read_transcript(TRANSCRIPT).cues:
        spoken = np.concatenate(
            [part.audio_float_array for part in voice.synthesize(cue.text, pace)]
        )
        if len(spoken) > cue.duration_s * rate:
            raise SystemExit(f"the words at {cue.start_s:g} s do not fit their cue")
        samples[round(cue.start_s * rate) :][: len(spoken)] = GAIN * spoken
    frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    frame.sample_rate, frame.pts = rate, 0
    with av.open(str(VOICE), "w") as container:
        stream = container.add_stream("libopus", 16_000, layout="mono", bit_rate=BITS_PER_SECOND)
        container.mux([*stream.encode(frame), *stream.encode(None)])


if __name__ == "__main__":
    main(*sys.argv[1:])
