"""The classifier over extracted features, and its file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from engage_fw import ConfigError
from engage_fw.toolkit import model_bytes, read_model
from engage_scenes.backbones import Array
from engage_scenes.card import AUDIO, Card

FORMAT, FORMAT_VERSION = "engage-scenes", 1
WIDTH, CLUSTERS, DROPOUT = 128, 8, 0.3


class NetVlad(nn.Module):
    """Sums of how frames differ from learned centres (Arandjelovic et al., 2016). Order is lost."""

    def __init__(self) -> None:
        super().__init__()
        self.assign = nn.Linear(WIDTH, CLUSTERS)
        self.centres = nn.Parameter(torch.randn(CLUSTERS, WIDTH) / WIDTH**0.5)
        self.project = nn.Linear(CLUSTERS * WIDTH, WIDTH)

    def forward(self, frames: Tensor) -> Tensor:
        shares = self.assign(frames).softmax(-1).transpose(1, 2)
        residuals = shares @ frames - shares.sum(2, keepdim=True) * self.centres
        pooled: Tensor = self.project(F.normalize(F.normalize(residuals, dim=2).flatten(1)))
        return pooled


class Lstm(nn.LSTM):
    def __init__(self) -> None:
        super().__init__(WIDTH, WIDTH, batch_first=True)

    def forward(self, frames: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(frames)[0][:, -1]


class Mean(nn.Module):
    def forward(self, frames: Tensor) -> Tensor:
        return frames.mean(1)


POOLINGS = {"netvlad": NetVlad, "lstm": Lstm, "mean": Mean}


class Branch(nn.Module):
    """From one extractor's features of each segment to one vector."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, width: int, pooling: str) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(width))
        self.layers = nn.Sequential(
            nn.Dropout(DROPOUT), nn.Linear(width, WIDTH), POOLINGS[pooling](), nn.LayerNorm(WIDTH)
        )

    def fit_scale(self, features: Tensor) -> None:
        self.mean = features.flatten(0, 1).nanmean(0).nan_to_num()
        spread = (features.flatten(0, 1) - self.mean).square().nanmean(0).sqrt().nan_to_num()
        # A feature that hardly varied in training must not explode when it does later.
        self.deviation = spread + 0.1 * spread.mean() + 1e-6

    def forward(self, features: Tensor) -> Tensor:
        pooled: Tensor = self.layers(((features - self.mean) / self.deviation).nan_to_num())
        return pooled


class Model(nn.Module):
    def __init__(self, card: Card) -> None:
        super().__init__()
        self.card, fused = card, WIDTH * len(card.features)
        self.audio_weights = b""
        self.branches = nn.ModuleList(Branch(each.width, card.pooling) for each in card.features)
        self.classifier = nn.Sequential(
            nn.GELU(), nn.Dropout(DROPOUT), nn.Linear(fused, len(card.labels))
        )

    def inputs(self, videos: Sequence[Mapping[str, Array]]) -> list[Tensor]:
        """For each extractor, videos x segments x width."""
        keys = (extractor.fingerprint for extractor in self.card.features)
        return [
            torch.from_numpy(np.stack([video[key] for video in videos])).float() for key in keys
        ]

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        pooled = [branch(each) for branch, each in zip(self.branches, inputs, strict=True)]
        logits: Tensor = self.classifier(torch.cat(pooled, 1))
        return logits

    @torch.no_grad()
    def chances(self, videos: Sequence[Mapping[str, Array]]) -> Array:
        """Videos x labels."""
        return np.asarray(self(self.inputs(videos)).softmax(1))

    def to_bytes(self) -> bytes:
        audio = {AUDIO: np.frombuffer(self.audio_weights, np.uint8)}
        return model_bytes(FORMAT, FORMAT_VERSION, self.card, {**self.state_dict(), **audio})


def load_model(path: Path) -> Model:
    card, weights = read_model(path, FORMAT, FORMAT_VERSION, Card)
    model = Model(card)
    model.audio_weights = weights.pop(AUDIO, np.empty(0)).tobytes()
    try:
        model.load_state_dict({key: torch.tensor(value) for key, value in weights.items()})
    except RuntimeError as error:
        raise ConfigError(f"{path} is damaged: its weights do not fit its card") from error
    return model.eval()
