"""A perceptron on the MFCC, chroma and mel statistics of a few seconds of speech."""

import torch
from torch import Tensor, nn

WINDOW, HOP = 1024, 320
BANDS, CEPSTRA, PITCH_CLASSES = 40, 20, 12
FEATURES = BANDS + 3 * CEPSTRA + PITCH_CLASSES
VOICED_SHARE = 0.003  # of the loud frames' power


class ToneNet(nn.Module):
    mel_filters: Tensor
    chroma_filters: Tensor
    cosines: Tensor

    def __init__(self) -> None:
        super().__init__()
        # librosa's filters travel with the weights, so a run never waits for numba to compile.
        self.register_buffer("mel_filters", torch.zeros(BANDS, WINDOW // 2 + 1))
        self.register_buffer("chroma_filters", torch.zeros(PITCH_CLASSES, WINDOW // 2 + 1))
        self.register_buffer("cosines", torch.zeros(CEPSTRA, BANDS))
        self.layers = nn.Sequential(
            nn.BatchNorm1d(FEATURES, affine=False),
            nn.Dropout(0.2),
            nn.Linear(FEATURES, 128),
            nn.ReLU(),
            nn.Dropout(0.5),
            nn.Linear(128, 1),
        )

    def features(self, samples: Tensor) -> Tensor:
        """Of the voiced frames only, and free of the level, which a call's gain control resets."""
        window = torch.hann_window(WINDOW, device=samples.device)
        spectrum = torch.stft(
            samples, WINDOW, HOP, window=window, pad_mode="constant", return_complex=True
        )
        power = spectrum.real.square() + spectrum.imag.square() + 1e-20
        loud = power.sum(0).quantile(0.95)
        power = power[:, power.sum(0) >= VOICED_SHARE * loud] / loud
        mel = torch.log10(self.mel_filters @ power + 1e-8)
        cepstra, chroma = self.cosines @ mel, self.chroma_filters @ power
        change = (cepstra - cepstra.roll(1, 1)).abs()
        pitch_classes = (chroma / chroma.amax(0)).mean(1)
        return torch.cat(
            [
                mel.mean(1),
                cepstra.mean(1),
                cepstra.std(1, correction=0),
                change.mean(1),
                pitch_classes,
            ]
        )

    def forward(self, features: Tensor) -> Tensor:
        """N x FEATURES to N logits of calm."""
        logits: Tensor = self.layers(features)
        return logits[:, 0]
