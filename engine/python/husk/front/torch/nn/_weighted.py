"""The layers that apply a weight: linear, convolutional and embedding."""
from __future__ import annotations

from math import prod, sqrt
from typing import Any

from torch.nn import functional, init
from torch.nn._layer import REQUIRED, Learned, per_axis
from torch.nn.parameter import Parameter


class _Affine(Learned):
    def _fan_in(self) -> int:
        return int(prod(self.weight.shape[1:]))

    def reset_parameters(self) -> None:
        bound = 1 / sqrt(self._fan_in()) if self._fan_in() else 0
        for parameter in self.weight, self.bias:
            if parameter is not None:
                init.uniform_(parameter, -bound, bound)


class Linear(_Affine, in_features=REQUIRED, out_features=REQUIRED, bias=True, device=None,
             dtype=None):
    def _build(self, placement: dict[str, Any]) -> None:
        self._add("weight", (self.out_features, self.in_features), placement)
        self._add("bias", (self.out_features,), placement, self.bias)

    def forward(self, input: Any) -> Any:
        return functional.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        return self._describe(always="in_features out_features bias")


class Bilinear(_Affine, in1_features=REQUIRED, in2_features=REQUIRED, out_features=REQUIRED,
               bias=True, device=None, dtype=None):
    def _build(self, placement: dict[str, Any]) -> None:
        self._add("weight", (self.out_features, self.in1_features, self.in2_features), placement)
        self._add("bias", (self.out_features,), placement, self.bias)

    def _fan_in(self) -> int:
        return int(self.in1_features)

    def forward(self, input1: Any, input2: Any) -> Any:  # type: ignore[override]
        products = (input1.unsqueeze(-1) * input2.unsqueeze(-2)).flatten(-2)
        return functional.linear(products, self.weight.flatten(1), self.bias)

    def extra_repr(self) -> str:
        return self._describe(always="in1_features in2_features out_features bias")


class _Convolution(_Affine):
    transposed = False

    def _build(self, placement: dict[str, Any]) -> None:
        modes = ["zeros"] if self.transposed else ["zeros", "reflect", "replicate", "circular"]
        if self.padding_mode not in modes:
            raise ValueError(f"{self._get_name()}: padding_mode must be one of {modes}")
        if self.groups < 1 or self.in_channels % self.groups or self.out_channels % self.groups:
            raise ValueError(f"{self._get_name()}: groups={self.groups} must divide both numbers "
                             "of channels")
        axes = int(self._calls[-2])
        for name in "kernel_size", "stride", "padding", "output_padding", "dilation":
            value = getattr(self, name, 0)
            setattr(self, name, value if isinstance(value, str) else per_axis(value, axes))
        if isinstance(self.padding, str) and self.padding != "valid" and (
                self.padding != "same" or max(self.stride) > 1):
            raise ValueError(f"{self._get_name()}: padding can be numbers, 'valid', or with a "
                             "stride of 1 'same'")
        first, second = (self.out_channels, self.in_channels)[::-1 if self.transposed else 1]
        self._add("weight", (first, second // self.groups, *self.kernel_size), placement)
        self._add("bias", (self.out_channels,), placement, self.bias)

    def _spans(self) -> list[int]:
        """Along each axis, the distance from the first tap to the last."""
        return [(taps - 1) * dilation for taps, dilation in zip(self.kernel_size, self.dilation)]

    def extra_repr(self) -> str:
        rare = f"padding dilation {'output_padding' * self.transposed} groups bias padding_mode"
        return self._describe(self.in_channels, self.out_channels, always="kernel_size stride",
                              if_changed=rare)


class _Conv(_Convolution, in_channels=REQUIRED, out_channels=REQUIRED, kernel_size=REQUIRED,
            stride=1, padding=0, dilation=1, groups=1, bias=True, padding_mode="zeros", device=None,
            dtype=None):
    def _conv_forward(self, input: Any, weight: Any, bias: Any) -> Any:
        padding = self.padding
        if self.padding_mode != "zeros" and padding != "valid":
            totals = self._spans() if padding == "same" else [2 * side for side in padding]
            sides = [side for total in totals[::-1] for side in (total // 2, total - total // 2)]
            input, padding = functional.pad(input, sides, self.padding_mode), 0
        return self._function(input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def forward(self, input: Any) -> Any:
        return self._conv_forward(input, self.weight, self.bias)


class _ConvTranspose(_Convolution, in_channels=REQUIRED, out_channels=REQUIRED,
                     kernel_size=REQUIRED, stride=1, padding=0, output_padding=0, groups=1,
                     bias=True, dilation=1, padding_mode="zeros", device=None, dtype=None):
    transposed = True

    def forward(self, input: Any, output_size: Any = None) -> Any:
        extra = self.output_padding
        if output_size is not None:
            count = len(extra)
            axes = zip(output_size[-count:], input.shape[-count:], self.stride, self.padding,
                       self._spans(), strict=True)
            extra = [wanted - ((size - 1) * stride - 2 * padding + span + 1)
                     for wanted, size, stride, padding, span in axes]
            if not all(0 <= amount < stride for amount, stride in zip(extra, self.stride)):
                raise ValueError(f"{self._get_name()} cannot make the size {list(output_size)} "
                                 f"from {list(input.shape)}")
        return self._function(input, self.weight, self.bias, self.stride, self.padding, extra,
                              self.groups, self.dilation)


class Conv1d(_Conv, calls="conv1d"): ...
class Conv2d(_Conv, calls="conv2d"): ...
class Conv3d(_Conv, calls="conv3d"): ...
class ConvTranspose1d(_ConvTranspose, calls="conv_transpose1d"): ...
class ConvTranspose2d(_ConvTranspose, calls="conv_transpose2d"): ...
class ConvTranspose3d(_ConvTranspose, calls="conv_transpose3d"): ...


class Embedding(Learned, num_embeddings=REQUIRED, embedding_dim=REQUIRED, padding_idx=None,
                max_norm=None, norm_type=2.0, scale_grad_by_freq=False, sparse=False, _weight=None,
                _freeze=False, device=None, dtype=None):
    _LOOKUP = "padding_idx max_norm norm_type scale_grad_by_freq sparse"

    def _set_up(self, options: dict[str, Any]) -> None:
        weight, freeze = options.pop("_weight"), options.pop("_freeze")
        rows, padding = options["num_embeddings"], options["padding_idx"]
        if padding is not None:
            if not -rows <= padding < rows:
                raise AssertionError(f"Embedding: there is no row {padding} for padding_idx")
            options["padding_idx"] = padding % rows
        if weight is None:
            super()._set_up(options)
        else:
            vars(self).update(options)
            self.weight = Parameter(weight)
        self.weight.requires_grad_(not freeze)

    def _build(self, placement: dict[str, Any]) -> None:
        self._add("weight", (self.num_embeddings, self.embedding_dim), placement)

    def reset_parameters(self) -> None:
        init.normal_(self.weight)
        if self.padding_idx is not None:
            init.zeros_(self.weight.detach()[self.padding_idx])

    @classmethod
    def from_pretrained(cls, embeddings: Any, freeze: bool = True, *args: Any,
                        **kwargs: Any) -> Embedding:
        rows, columns = embeddings.shape
        return cls(rows, columns, *args, _weight=embeddings, _freeze=freeze, **kwargs)

    def forward(self, input: Any) -> Any:
        return functional.embedding(input, self.weight, **self._options(self._LOOKUP))

    def extra_repr(self) -> str:
        return self._describe(self.num_embeddings, self.embedding_dim, if_changed=self._LOOKUP)


class PReLU(Learned, num_parameters=1, init=0.25, device=None, dtype=None):
    def _build(self, placement: dict[str, Any]) -> None:
        self._add("weight", (self.num_parameters,), placement)

    def reset_parameters(self) -> None:
        init.constant_(self.weight, self.init)

    def forward(self, input: Any) -> Any:
        return functional.prelu(input, self.weight)

    def extra_repr(self) -> str:
        return self._describe(always="num_parameters")
