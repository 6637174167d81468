"""DenseNet-121 (Huang et al., 2017) over log-mel spectrograms."""

from collections import OrderedDict

import torch
from torch import Tensor, nn

WINDOW, HOP, BANDS = 512, 320, 64
STEP_SAMPLES = 32 * HOP  # the network answers once per 0.64 s
WINDOW_STEPS = 10
LABELS = ("speech", "applause", "laughter")
GROWTH, BLOCK_DEPTHS = 32, (6, 12, 24, 16)


def _layers(**named: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(named))


class DenseBlock(nn.ModuleDict):
    def __init__(self, source: int, depth: int) -> None:
        super().__init__()
        for index in range(depth):
            width = source + index * GROWTH
            self[f"denselayer{index + 1}"] = _layers(
                norm1=nn.BatchNorm2d(width),
                relu1=nn.ReLU(inplace=True),
                conv1=nn.Conv2d(width, 4 * GROWTH, 1, bias=False),
                norm2=nn.BatchNorm2d(4 * GROWTH),
                relu2=nn.ReLU(inplace=True),
                conv2=nn.Conv2d(4 * GROWTH, GROWTH, 3, padding=1, bias=False),
            )

    def forward(self, features: Tensor) -> Tensor:
        for layer in self.values():
            features = torch.cat([features, layer(features)], 1)
        return features


class DenseNet(nn.Module):
    mel_filters: Tensor

    def __init__(self) -> None:
        super().__init__()
        # librosa's filters travel with the weights, so a run never waits for numba to compile.
        self.register_buffer("mel_filters", torch.zeros(BANDS, WINDOW // 2 + 1))
        self.features = _layers(
            conv0=nn.Conv2d(1, 64, 7, (4, 2), 3, bias=False),
            norm0=nn.BatchNorm2d(64),
            relu0=nn.ReLU(inplace=True),
            pool0=nn.MaxPool2d(3, 2, 1),
        )
        width = 64
        for number, depth in enumerate(BLOCK_DEPTHS, 1):
            self.features.add_module(f"denseblock{number}", DenseBlock(width, depth))
            width += depth * GROWTH
            if number < len(BLOCK_DEPTHS):
                transition = _layers(
                    norm=nn.BatchNorm2d(width),
                    relu=nn.ReLU(inplace=True),
                    pool=nn.AvgPool2d(2),  # commutes with the convolution, and is cheaper first
                    conv=nn.Conv2d(width, width // 2, 1, bias=False),
                )
                self.features.add_module(f"transition{number}", transition)
                width //= 2
        self.features.add_module("norm5", nn.BatchNorm2d(width))
        self.events = nn.Linear(width, len(LABELS))

    def log_mel(self, samples: Tensor) -> Tensor:
        """N x 1 x BANDS x time, relative to each clip's loud moments so that gain is no cue."""
        with torch.autocast(samples.device.type, enabled=False):
            window = torch.hann_window(WINDOW, device=samples.device)
            spectrum = torch.stft(samples, WINDOW, HOP, window=window, return_complex=True)
            mel = self.mel_filters @ (spectrum.real.square() + spectrum.imag.square())[..., :-1]
            loud = mel.mean(1).quantile(0.98, dim=1).clamp(min=1e-9)
            return (torch.log10(mel / loud[:, None, None] + 1e-6)[:, None] + 2.5) / 1.5

    def embed(self, log_mel: Tensor) -> Tensor:
        features: Tensor = self.features(log_mel)
        return features.float().relu().mean(2).transpose(1, 2)

    def classify(self, log_mel: Tensor) -> Tensor:
        logits: Tensor = self.events(self.embed(log_mel))
        return logits

    def forward(self, samples: Tensor) -> Tensor:
        """N x (steps * STEP_SAMPLES) samples to N x steps x LABELS logits."""
        return self.classify(self.log_mel(samples))
