"""Finite differences that know how far they can be trusted."""
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

# A smaller relative error is put down to rounded constants and to solvers that stop early.
_TOLERANCE = 3e-3


class Slope(NamedTuple):
    value: Tensor
    doubt: Tensor  # from curvature, kinks and jumps
    noise: Tensor  # from rounding

    def along(self, weights: Tensor) -> "Slope":
        """The slope of a weighted sum. An output that did not move adds no rounding to it."""
        noise = self.noise * weights.abs()
        return Slope((self.value * weights).sum(), (self.doubt * weights).norm(),
                     torch.where(self.value.ne(0), noise, 0).norm() + noise.max())

    @property
    def margin(self) -> Tensor:
        return 4 * self.doubt + 8 * self.noise

    def judge(self, given: Tensor, scale: Tensor) -> tuple[Tensor, Tensor]:
        """Where `given` is surely right, and surely wrong. `scale` is the size of its kin."""
        size = torch.maximum(given.abs(), self.value.abs())
        is_smooth = self.doubt <= 0.02 * self.value.abs() + 4 * self.noise + 1e-6 * scale
        is_clear = is_smooth & size.isfinite()
        differs = (given - self.value).abs() > self.margin + _TOLERANCE * size + 1e-4 * scale
        is_sharp = (self.margin <= 0.1 * torch.maximum(size, scale)) | (size == 0)
        return is_clear & is_sharp & ~differs, is_clear & differs


def slope(function: Callable[[Tensor], Tensor], point: Tensor, centre: Tensor, direction: Tensor,
          step: float, rounding: float) -> Slope:
    """Extrapolates central differences at two steps. `centre` is the function's value at `point`.

    The gap between the slopes on the two sides halves with the step where the function is smooth.
    What does not halve is a kink, at which a rule may give either slope.
    """
    def slopes(size: float) -> tuple[Tensor, Tensor]:
        ahead, behind = (torch.where(centre.isfinite(), function(point + move * direction) - centre,
                                     0) / move for move in (size, -size))
        return (ahead + behind) / 2, ahead - behind

    far, far_gap = slopes(step)
    near, near_gap = slopes(step / 2)
    # A small result may be the difference of two terms near 1.
    magnitude = torch.where(centre.isfinite(), centre.abs(), 0).clamp(min=1)
    return Slope((4 * near - far) / 3, (near - far).abs() + (2 * near_gap - far_gap).abs(),
                 rounding * magnitude / step)
