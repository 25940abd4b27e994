"""The layers that normalise."""
from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional, init
from torch.nn._layer import REQUIRED, Learned, per_axis


class _Norm(Learned):
    def _add_affine(self, shape: Sequence[int], placement: dict[str, Any], wanted: bool) -> None:
        self._add("weight", shape, placement, wanted)
        if "bias" in self._defaults:
            self._add("bias", shape, placement, wanted and self.bias)

    def reset_parameters(self) -> None:
        for name, value in ("weight", 1), ("bias", 0):
            if self._parameters.get(name) is not None:
                init.constant_(self._parameters[name], value)


class _OverLastAxes(_Norm):
    def _build(self, placement: dict[str, Any]) -> None:
        vars(self)["normalized_shape"] = per_axis(self.normalized_shape, 1)
        self._add_affine(self.normalized_shape, placement, self.elementwise_affine)

    def extra_repr(self) -> str:
        return self._describe(self.normalized_shape,
                              always="eps elementwise_affine" + " bias" * hasattr(self, "bias"))


class LayerNorm(_OverLastAxes, normalized_shape=REQUIRED, eps=1e-5, elementwise_affine=True,
                bias=True, device=None, dtype=None):
    def forward(self, input: Any) -> Any:
        return functional.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)


class RMSNorm(_OverLastAxes, normalized_shape=REQUIRED, eps=None, elementwise_affine=True,
              device=None, dtype=None):
    def forward(self, input: Any) -> Any:
        return functional.rms_norm(input, self.normalized_shape, self.weight, self.eps)


class GroupNorm(_Norm, num_groups=REQUIRED, num_channels=REQUIRED, eps=1e-5, affine=True,
                device=None, dtype=None, bias=True):
    def _build(self, placement: dict[str, Any]) -> None:
        if self.num_channels % self.num_groups:
            raise ValueError(f"GroupNorm: {self.num_channels} channels do not make "
                             f"{self.num_groups} equal groups")
        self._add_affine((self.num_channels,), placement, self.affine)

    def forward(self, input: Any) -> Any:
        return functional.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return self._describe(self.num_groups, self.num_channels, always="eps affine bias")


class _Tracking(_Norm):
    """Keeps running statistics for each channel, if it is asked to."""

    _ndims: tuple[int, ...]

    def __init_subclass__(cls, ndims: tuple[int, ...] = (), **defaults: Any) -> None:
        super().__init_subclass__(**defaults)
        if ndims:
            cls._ndims = ndims

    def _build(self, placement: dict[str, Any]) -> None:
        self._add_affine((self.num_features,), placement, self.affine)
        buffers = {"running_mean": torch.empty(self.num_features, **placement),
                   "running_var": torch.empty(self.num_features, **placement),
                   "num_batches_tracked": torch.empty((), **placement | {"dtype": torch.int64})}
        for name, buffer in buffers.items():
            self.register_buffer(name, buffer if self.track_running_stats else None)

    def reset_running_stats(self) -> None:
        if self.track_running_stats:
            self.running_mean.zero_()
            self.running_var.fill_(1)
            self.num_batches_tracked.zero_()

    def reset_parameters(self) -> None:
        self.reset_running_stats()
        super().reset_parameters()

    def _check_input_dim(self, input: Any) -> None:
        if input.ndim not in self._ndims:
            raise ValueError(f"{self._get_name()} needs an input of "
                             f"{' or '.join(map(str, self._ndims))} dimensions, not the shape "
                             f"{list(input.shape)}")

    def extra_repr(self) -> str:
        return self._describe(self.num_features,
                              always="eps momentum affine bias track_running_stats")


class _BatchNorm(_Tracking, num_features=REQUIRED, eps=1e-5, momentum=0.1, affine=True,
                 track_running_stats=True, device=None, dtype=None, bias=True):
    def _count_batch(self) -> None:
        try:
            self.num_batches_tracked.add_(1)
        except RuntimeError as refusal:
            refusal.add_note(f"That is num_batches_tracked, which {self._get_name()} updates in "
                             "training. Call eval(), pass the buffers as arguments too, or drop "
                             "them with torch.func.replace_all_batch_norm_modules_")
            raise

    def forward(self, input: Any) -> Any:
        self._check_input_dim(input)
        mean, variance, momentum = self.running_mean, self.running_var, self.momentum
        if self.training and not self.track_running_stats:
            mean = variance = None
        elif self.training and self.num_batches_tracked is not None:
            self._count_batch()
            if momentum is None:
                momentum = 1 / float(self.num_batches_tracked)
        return functional.batch_norm(input, mean, variance, self.weight, self.bias,
                                     self.training or mean is None, momentum or 0.0, self.eps)


class _InstanceNorm(_Tracking, num_features=REQUIRED, eps=1e-5, momentum=0.1, affine=False,
                    track_running_stats=False, device=None, dtype=None, bias=True):
    def forward(self, input: Any) -> Any:
        self._check_input_dim(input)
        if input.ndim == self._ndims[0]:
            return _InstanceNorm.forward(self, input.unsqueeze(0)).squeeze(0)
        return functional.instance_norm(
            input, self.running_mean, self.running_var, self.weight, self.bias,
            self.training or not self.track_running_stats, self.momentum or 0.0, self.eps)


class BatchNorm1d(_BatchNorm, ndims=(2, 3)): ...
class BatchNorm2d(_BatchNorm, ndims=(4,)): ...
class BatchNorm3d(_BatchNorm, ndims=(5,)): ...
class InstanceNorm1d(_InstanceNorm, ndims=(2, 3)): ...
class InstanceNorm2d(_InstanceNorm, ndims=(3, 4)): ...
class InstanceNorm3d(_InstanceNorm, ndims=(4, 5)): ...
