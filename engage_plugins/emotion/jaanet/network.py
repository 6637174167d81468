"""JAA-Net (Shao et al., ECCV 2018) at 48 pixels, with an emotion head beside the action units."""

from typing import NamedTuple

import cv2
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from engage_fw.crops import Array, fitted_transform, warp

SIZE = 48
# Where the detector's five points lie on an aligned face.
TEMPLATE = ((14.5, 16.5), (32.5, 16.5), (23.5, 26.3), (16.0, 35.3), (31.0, 35.3))
EMOTIONS = ("neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear")
# The muscles of each unit lie near two of the 68 landmarks, moved down by a share of the face.
UNIT_CENTRES = {
    1: (21, 22, -0.08),
    2: (18, 25, -0.06),
    4: (21, 22, 0.03),
    5: (38, 43, 0.0),
    6: (41, 46, 0.14),
    9: (31, 35, -0.12),
    12: (48, 54, 0.0),
    15: (48, 54, 0.04),
    17: (58, 56, 0.12),
    20: (48, 54, 0.02),
    25: (62, 66, 0.0),
    26: (58, 56, 0.06),
}
UNITS = tuple(UNIT_CENTRES)
SHARED_WIDTH, SHARED_SIDE = 96, SIZE // 4


def aligned(rgb: Array, points: ArrayLike) -> Array:
    """The network's input: the face in grey, with its five points on the template."""
    return cv2.cvtColor(warp(rgb, fitted_transform(points, TEMPLATE), SIZE), cv2.COLOR_RGB2GRAY)


class Outputs(NamedTuple):
    emotions: Tensor  # logits, in the order of EMOTIONS
    units: Tensor  # logits, in the order of UNITS
    covered: Tensor  # logit of a hidden mouth or hidden eyes
    landmarks: Tensor  # 68 x (x, y), as shares of the crop


def _conv(source: int, width: int, stride: int = 1, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(source, width, 3, stride, 1, groups=groups, bias=False),
        nn.BatchNorm2d(width),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = _conv(width, width) + _conv(width, width)[:2]

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.body(features))


class PatchConv(nn.Module):
    """A convolution with filters of its own in each cell of a grid."""

    def __init__(self, source: int, width: int, grid: int) -> None:
        super().__init__()
        self.grid = grid
        self.conv = _conv(source * grid**2, width * grid**2, groups=grid**2)

    def forward(self, features: Tensor) -> Tensor:
        count, _, side, _ = features.shape
        grid, cell = self.grid, side // self.grid
        cells = features.reshape(count, -1, grid, cell, grid, cell).permute(0, 2, 4, 1, 3, 5)
        filtered: Tensor = self.conv(cells.reshape(count, -1, cell, cell))
        filtered = filtered.reshape(count, grid, grid, -1, cell, cell).permute(0, 3, 1, 4, 2, 5)
        return filtered.reshape(count, -1, side, side)


class RegionLearning(nn.Module):
    """Hierarchical, multi-scale regions: ever coarser grids, joined and added to their input."""

    def __init__(self, source: int, width: int) -> None:
        super().__init__()
        self.plain = _conv(source, width, 2)
        self.fine = PatchConv(width, width // 2, 4)
        self.middle = PatchConv(width // 2, width // 4, 2)
        self.coarse = _conv(width // 4, width // 4)

    def forward(self, features: Tensor) -> Tensor:
        plain: Tensor = self.plain(features)
        fine = self.fine(plain)
        middle = self.middle(fine)
        return plain + torch.cat([fine, middle, self.coarse(middle)], 1)


class AdaptiveAttention(nn.Module):
    """Features of each unit, seen through a map that starts at its landmarks and is refined."""

    WIDTH = 16
    anchors: Tensor
    drops: Tensor

    def __init__(self) -> None:
        super().__init__()
        centres = torch.tensor(list(UNIT_CENTRES.values()))
        self.register_buffer("anchors", centres[:, :2].long(), persistent=False)
        drops = torch.stack([torch.zeros(len(UNITS)), centres[:, 2]], 1)[:, None]
        self.register_buffer("drops", drops, persistent=False)
        units = len(UNITS)
        self.refine = _conv(units, units * 8, groups=units)
        self.refine.append(nn.Conv2d(units * 8, units, 3, padding=1, groups=units))
        self.reduce = _conv(SHARED_WIDTH, self.WIDTH)
        width = units * self.WIDTH
        self.local = _conv(width, width, 2, units) + _conv(width, width, 2, units)

    def forward(self, shared: Tensor, landmarks: Tensor) -> Tensor:
        centres = landmarks.detach()[:, self.anchors] + self.drops
        cells = (torch.arange(SHARED_SIDE, device=shared.device) + 0.5) / SHARED_SIDE
        across, down = (centres[..., None] - cells).abs().unbind(-2)
        distance = (down[..., :, None] + across[..., None, :]).amin(2)
        initial = (1 - distance / 0.25).clamp(min=0)
        attention = torch.sigmoid(self.refine(initial) + 6 * initial - 3)
        attended = attention[:, :, None] * self.reduce(shared)[:, None]
        local: Tensor = self.local(attended.flatten(1, 2))
        return local.mean((2, 3))


class JaaNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.regions = nn.Sequential(
            _conv(1, 24), RegionLearning(24, 48), RegionLearning(48, SHARED_WIDTH)
        )
        self.alignment = _conv(SHARED_WIDTH, 64, 2) + _conv(64, 64) + _conv(64, 64, 2)
        self.landmarks = nn.Linear(64 * (SIZE // 16) ** 2, 68 * 2)
        self.whole_face = nn.Sequential(
            _conv(SHARED_WIDTH, 128, 2),
            Residual(128),
            Residual(128),
            _conv(128, 192, 2),
            Residual(192),
        )
        self.attention = AdaptiveAttention()
        joined = 64 + 192 + len(UNITS) * AdaptiveAttention.WIDTH
        self.heads = nn.Sequential(
            nn.Dropout(0.2), nn.Linear(joined, len(EMOTIONS) + len(UNITS) + 1)
        )

    def forward(self, grey: Tensor) -> Outputs:
        """`grey` is N x 1 x SIZE x SIZE in 0..255."""
        deviation, mean = torch.std_mean(grey, (2, 3), keepdim=True)
        shared = self.regions((grey - mean) / (deviation + 4))
        aligned = self.alignment(shared)
        landmarks = 0.5 + 0.1 * self.landmarks(aligned.flatten(1)).float().view(-1, 68, 2)
        views = aligned.mean((2, 3)), self.whole_face(shared).mean((2, 3))
        logits = self.heads(torch.cat([*views, self.attention(shared, landmarks)], 1)).float()
        emotions, units, covered = logits.split([len(EMOTIONS), len(UNITS), 1], 1)
        return Outputs(emotions, units, covered[:, 0], landmarks)
