"""Several tensors as one vector of float64 on the CPU."""
from collections.abc import Sequence
from itertools import accumulate
from math import prod
from typing import Any

import torch
from torch import Tensor


def as_reals(tensor: Tensor) -> Tensor:
    """A complex tensor gains a last axis. Real dot products then follow autograd's convention."""
    tensor = tensor.detach().cpu()
    parts = torch.stack([tensor.real, tensor.imag], -1) if tensor.is_complex() else tensor
    return parts.double()


class Packing:
    def __init__(self, like: Sequence[Tensor]) -> None:
        self.like = like
        self.shapes = [(*tensor.shape, 2) if tensor.is_complex() else tuple(tensor.shape)
                       for tensor in like]
        ends = [0, *accumulate(map(prod, self.shapes))]
        self.spans = [slice(start, stop) for start, stop in zip(ends, ends[1:])]
        self.size = ends[-1]
        self.rounding = max(torch.finfo(tensor.dtype).eps for tensor in like)

    def pack(self, tensors: Sequence[Tensor | None]) -> Tensor:
        """None is zero. As in autograd, a gradient may have been broadcast."""
        vector = torch.zeros(self.size, dtype=torch.float64, device="cpu")
        for tensor, like, span in zip(tensors, self.like, self.spans, strict=True):
            if tensor is not None:
                fitted: Any = (tensor if tensor.shape == like.shape
                               else tensor.sum_to_size(like.shape))
                if fitted.is_complex() != like.is_complex():
                    fitted = fitted.real if fitted.is_complex() else fitted.to(like.dtype)
                vector[span] = as_reals(fitted).reshape(-1)
        return vector

    def part(self, vector: Tensor, which: int) -> Tensor:
        return vector[self.spans[which]].reshape(self.shapes[which]).clone()

    def unpack(self, vector: Tensor) -> list[Tensor]:
        parts = [self.part(vector, which) for which in range(len(self.like))]
        return [(torch.complex(part[..., 0], part[..., 1]) if like.is_complex() else part)
                .to(device=like.device, dtype=like.dtype) for part, like in zip(parts, self.like)]
