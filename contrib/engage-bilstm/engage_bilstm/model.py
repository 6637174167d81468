"""The network, and its file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from attrs import field, frozen, validators
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from engage_bilstm.features import FEATURES, GROUPS, UNITS, Array, feature_names
from engage_fw import ConfigError
from engage_fw.toolkit import model_bytes, read_model

FORMAT, FORMAT_VERSION = "engage-bilstm", 1
LEVELS = ("very low", "low", "high", "very high")
DROPOUT = 0.2
JITTER_DEGREES = 1.0  # a pose's noise, below which deviations are all alike
SEQUENCES_AT_ONCE = 256


@frozen
class Card:
    """What a model reads and tells. Without `levels`, it gives a score from 0 to 1."""

    features: tuple[str, ...] = field(validator=validators.deep_iterable(validators.in_(FEATURES)))
    label: str
    levels: tuple[str, ...]
    segment_s: float = field(validator=[validators.ge(1), validators.le(3600)])
    cell: Literal["lstm", "gru"] = "lstm"
    width: int = field(default=32, validator=[validators.ge(1), validators.le(1024)])

    @property
    def groups(self) -> list[str]:
        return [group for group in GROUPS if feature_names([group])[0] in self.features]


class Model(nn.Module):
    """Two bidirectional layers over the segments, and a perceptron that judges each of them."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, card: Card) -> None:
        super().__init__()
        self.card, count = card, len(card.features)
        self.columns = [FEATURES.index(name) for name in card.features]
        self.is_spread = torch.tensor(
            [name.endswith("deviation") and not name.startswith(UNITS) for name in card.features]
        )
        self.witnesses = [card.features.index(feature_names([g])[0]) for g in card.groups]
        self.register_buffer("mean", torch.zeros(count))
        self.register_buffer("deviation", torch.ones(count))
        self.recurrent = {"lstm": nn.LSTM, "gru": nn.GRU}[card.cell](
            count + len(self.witnesses),
            card.width,
            num_layers=2,
            batch_first=True,
            dropout=DROPOUT,
            bidirectional=True,
        )
        self.judge = nn.Sequential(
            nn.Linear(2 * card.width, 128),
            nn.ReLU(),
            nn.Dropout(DROPOUT),
            nn.Linear(128, 32),
            nn.ReLU(),
            nn.Linear(32, len(card.levels) or 1),
        )

    def _scaled(self, features: Array) -> Tensor:
        own = torch.from_numpy(features[:, self.columns]).float()
        return torch.where(self.is_spread, (own + JITTER_DEGREES).log(), own)

    def fit_scale(self, sequences: Sequence[Array]) -> None:
        scaled = self._scaled(np.concatenate(sequences))
        self.mean = scaled.nanmean(0).nan_to_num()
        self.deviation = (scaled - self.mean).square().nanmean(0).sqrt().nan_to_num().clamp(min=0.1)

    def inputs(self, sequences: Sequence[Array]) -> tuple[Tensor, Tensor]:
        """Padded standard scores, 0 where unknown, then a flag for each group; and the lengths."""
        scaled = pad_sequence([self._scaled(each) for each in sequences], batch_first=True)
        standard = (scaled - self.mean) / self.deviation
        missing = standard[..., self.witnesses].isnan()
        lengths = torch.tensor([len(each) for each in sequences])
        return torch.cat([standard.nan_to_num(), missing.float()], -1), lengths

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """For each sequence, the mean of its segments' logits."""
        packed = pack_padded_sequence(inputs, lengths, batch_first=True, enforce_sorted=False)
        states, _ = pad_packed_sequence(self.recurrent(packed)[0], batch_first=True)
        is_real = torch.arange(states.shape[1]) < lengths[:, None]
        logits: Tensor = (self.judge(states) * is_real[..., None]).sum(1) / lengths[:, None]
        return logits

    def as_scores(self, logits: Tensor) -> Tensor:
        """From 0 to 1. For levels, that is the expected level."""
        if self.card.levels:
            return logits.softmax(1) @ torch.linspace(0, 1, len(self.card.levels))
        return logits[:, 0].sigmoid()

    @torch.no_grad()
    def logits(self, sequences: Sequence[Array]) -> Tensor:
        starts = range(0, len(sequences), SEQUENCES_AT_ONCE)
        batches = [self(*self.inputs(sequences[n : n + SEQUENCES_AT_ONCE])) for n in starts]
        return torch.cat(batches) if batches else torch.empty(0, len(self.card.levels) or 1)

    def scores(self, sequences: Sequence[Array]) -> Array:
        return self.as_scores(self.logits(sequences)).numpy()

    def to_bytes(self) -> bytes:
        return model_bytes(FORMAT, FORMAT_VERSION, self.card, self.state_dict())


def load_model(path: Path) -> Model:
    card, weights = read_model(path, FORMAT, FORMAT_VERSION, Card)
    model = Model(card)
    try:
        model.load_state_dict({key: torch.tensor(value) for key, value in weights.items()})
    except RuntimeError as error:
        raise ConfigError(f"{path} is damaged: its weights do not fit its card") from error
    return model.eval()
