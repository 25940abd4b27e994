"""Ways to fill a parameter. Each draws the numbers that PyTorch's does from the same seed."""
from __future__ import annotations

from math import erf, prod, sqrt
from typing import Any

import torch
from torch._grad_mode import no_grad
from torch._missing import no_attribute

_GAINS = {"tanh": 5 / 3, "relu": sqrt(2), "selu": 3 / 4, "linear": 1, "sigmoid": 1} | {
    f"{name}{axes}d": 1 for name in ("conv", "conv_transpose") for axes in (1, 2, 3)}


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    if nonlinearity == "leaky_relu":
        return sqrt(2 / (1 + (0.01 if param is None else param) ** 2))
    if nonlinearity not in _GAINS:
        raise ValueError(f"there is no gain for the nonlinearity {nonlinearity!r}")
    return _GAINS[nonlinearity]


def _calculate_fan_in_and_fan_out(tensor: Any) -> tuple[int, int]:
    if tensor.ndim < 2:
        raise ValueError(f"fans need two dimensions or more, not the shape {list(tensor.shape)}")
    outputs, inputs, *taps = tensor.shape
    return inputs * prod(taps), outputs * prod(taps)


@no_grad()
def constant_(tensor: Any, val: float) -> Any:
    return tensor.fill_(val)


def zeros_(tensor: Any) -> Any:
    return constant_(tensor, 0)


def ones_(tensor: Any) -> Any:
    return constant_(tensor, 1)


@no_grad()
def eye_(tensor: Any) -> Any:
    rows, columns = tensor.shape
    return tensor.copy_(torch.eye(rows, columns))


@no_grad()
def uniform_(tensor: Any, a: float = 0.0, b: float = 1.0, generator: Any = None) -> Any:
    return tensor.uniform_(a, b, generator=generator)


@no_grad()
def normal_(tensor: Any, mean: float = 0.0, std: float = 1.0, generator: Any = None) -> Any:
    return tensor.normal_(mean, std, generator=generator)


@no_grad()
def trunc_normal_(tensor: Any, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0,
                  generator: Any = None) -> Any:
    """Draws again wherever a draw is rejected: from the normal, unless few would fall inside."""
    if not a <= b:
        raise ValueError(f"trunc_normal_: the bound a, {a}, is above b, {b}")
    inside = (erf((b - mean) / std / sqrt(2)) - erf((a - mean) / std / sqrt(2))) / 2
    peak = (min(max(mean, a), b) - mean) / std
    missing = torch.ones_like(tensor, dtype=torch.bool)
    while tensor.device.type != "meta" and missing.any():
        if inside > 0.3:
            draws = normal_(torch.empty_like(tensor), mean, std, generator)
            rejected = (draws < a) | (draws > b)
        else:
            draws = uniform_(torch.empty_like(tensor), a, b, generator)
            chance = ((peak ** 2 - ((draws - mean) / std).square()) / 2).exp()
            rejected = uniform_(torch.empty_like(tensor), generator=generator) > chance
        tensor.copy_(draws.where(missing, tensor))
        missing &= rejected
    return tensor


def _with_deviation(tensor: Any, std: float, generator: Any) -> Any:
    return uniform_(tensor, -sqrt(3) * std, sqrt(3) * std, generator)


def _xavier_std(tensor: Any, gain: float) -> float:
    return gain * sqrt(2 / sum(_calculate_fan_in_and_fan_out(tensor)))


def xavier_uniform_(tensor: Any, gain: float = 1.0, generator: Any = None) -> Any:
    return _with_deviation(tensor, _xavier_std(tensor, gain), generator)


def xavier_normal_(tensor: Any, gain: float = 1.0, generator: Any = None) -> Any:
    return normal_(tensor, 0, _xavier_std(tensor, gain), generator)


def _kaiming_std(tensor: Any, slope: float, mode: str, nonlinearity: str) -> float:
    fans = dict(zip(("fan_in", "fan_out"), _calculate_fan_in_and_fan_out(tensor)))
    if mode not in fans:
        raise ValueError(f"mode is 'fan_in' or 'fan_out', not {mode!r}")
    return calculate_gain(nonlinearity, slope) / sqrt(fans[mode] or 1)


def kaiming_uniform_(tensor: Any, a: float = 0, mode: str = "fan_in",
                     nonlinearity: str = "leaky_relu", generator: Any = None) -> Any:
    return _with_deviation(tensor, _kaiming_std(tensor, a, mode, nonlinearity), generator)


def kaiming_normal_(tensor: Any, a: float = 0, mode: str = "fan_in",
                    nonlinearity: str = "leaky_relu", generator: Any = None) -> Any:
    return normal_(tensor, 0, _kaiming_std(tensor, a, mode, nonlinearity), generator)


@no_grad()
def orthogonal_(tensor: Any, gain: float = 1, generator: Any = None) -> Any:
    columns, _ = _calculate_fan_in_and_fan_out(tensor)
    draws = normal_(tensor.new_empty(len(tensor), columns), generator=generator)
    wide = len(tensor) < columns
    q, r = torch.linalg.qr(draws.T if wide else draws)
    q = q * r.diagonal().sign() * gain
    return tensor.copy_((q.T if wide else q).reshape(tensor.shape))


__getattr__ = no_attribute(__name__)
