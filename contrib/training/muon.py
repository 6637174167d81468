"""Muon (Jordan et al., 2024). On these small networks it learns in far fewer steps than Adam."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM = 0.9
NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315


def suits(parameter: Tensor) -> bool:
    """Hidden convolutions do; depthwise kernels, the first layer and the rest are left to Adam."""
    return parameter.ndim == 4 and min(parameter.shape[:2]) >= 16


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    x: Tensor = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[nn.Parameter], decay: float, bfloat16: bool) -> None:
        super().__init__([{"params": list(parameters)}], {"lr": 0.0, "weight_decay": decay})
        # A processor without bfloat16 emulates it, which makes a whole step five times slower.
        self.precision = torch.bfloat16 if bfloat16 else torch.float32

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for parameter in group["params"]:
            velocity = self.state[parameter].setdefault("velocity", torch.zeros_like(parameter))
            velocity.lerp_(parameter.grad, 1 - MOMENTUM)
            direction = parameter.grad.lerp(velocity, MOMENTUM).flatten(1)
            update = _orthogonalised(direction.to(self.precision))
            # Scaled to the size of Adam's steps, so that one rate serves both.
            rate = group["lr"] * 0.2 * max(update.shape) ** 0.5
            parameter.mul_(1 - group["lr"] * group["weight_decay"]).sub_(
                update.reshape(parameter.shape), alpha=rate
            )
