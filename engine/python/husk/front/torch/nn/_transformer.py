"""Attention with several heads, and the transformer layers around it."""
from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from math import inf, sqrt
from typing import Any

import torch
from torch.nn import functional, init
from torch.nn._containers import ModuleList
from torch.nn._layer import REQUIRED, Layer, Learned
from torch.nn._module import Module
from torch.nn._norms import LayerNorm
from torch.nn._stateless import Dropout
from torch.nn._weighted import Linear


def _additive(mask: Any, name: str, shapes: list[tuple[int, ...]], dtype: Any) -> Any:
    """`mask` as a term of the scores. Where it is True, attention is barred."""
    if tuple(mask.shape) not in shapes:
        raise RuntimeError(f"{name} must have one of the shapes {shapes}, not {tuple(mask.shape)}")
    if mask.is_floating_point():
        return mask
    return torch.where(mask, -inf, torch.zeros((), dtype=dtype))


class MultiheadAttention(Learned, embed_dim=REQUIRED, num_heads=REQUIRED, dropout=0.0, bias=True,
                         add_bias_kv=False, add_zero_attn=False, kdim=None, vdim=None,
                         batch_first=False, device=None, dtype=None):
    def _build(self, placement: dict[str, Any]) -> None:
        width, bias = self.embed_dim, vars(self).pop("bias")
        if width % self.num_heads:
            raise AssertionError(f"embed_dim {width} does not make {self.num_heads} equal heads")
        vars(self).update(kdim=self.kdim or width, vdim=self.vdim or width,
                          head_dim=width // self.num_heads)
        packed = self.kdim == self.vdim == width
        self._add("in_proj_weight", (3 * width, width), placement, packed)
        for name, size in zip("qkv", (width, self.kdim, self.vdim)):
            self._add(f"{name}_proj_weight", (width, size), placement, not packed)
        self._add("in_proj_bias", (3 * width,), placement, bias)
        self.out_proj = Linear(width, width, bias, **placement)
        for name in "bias_k", "bias_v":
            self._add(name, (1, 1, width), placement, self.add_bias_kv)

    def reset_parameters(self) -> None:
        for name, parameter in self.named_parameters():
            if name.endswith("proj_weight"):
                init.xavier_uniform_(parameter)
            elif name.endswith("bias"):
                init.zeros_(parameter)
            elif name.startswith("bias"):
                init.xavier_normal_(parameter)

    _reset_parameters = reset_parameters

    def _heads(self, *inputs: Any) -> list[Any]:
        """The query, key and value, from [batch, length, width] to [batch, head, length, width]."""
        weights = (self.in_proj_weight.chunk(3) if self.in_proj_weight is not None
                   else (self.q_proj_weight, self.k_proj_weight, self.v_proj_weight))
        biases = [None] * 3 if self.in_proj_bias is None else self.in_proj_bias.chunk(3)
        query, *memory = map(functional.linear, inputs, weights, biases)
        if self.bias_k is not None:
            memory = [torch.cat([x, last.expand(len(x), 1, -1)], 1)
                      for x, last in zip(memory, (self.bias_k, self.bias_v))]
        if self.add_zero_attn:
            memory = [functional.pad(x, (0, 0, 0, 1)) for x in memory]
        return [x.unflatten(-1, (self.num_heads, -1)).transpose(1, 2) for x in (query, *memory)]

    def _mask(self, query: Any, key: Any, attn_mask: Any, key_padding_mask: Any) -> Any:
        (batch, length), span = query.shape[:2], key.shape[1]
        mask = None
        if attn_mask is not None:
            shapes = [(length, span), (batch * self.num_heads, length, span)]
            mask = _additive(attn_mask, "attn_mask", shapes, query.dtype)
            mask = mask.unflatten(0, (batch, -1)) if mask.ndim == 3 else mask
        if key_padding_mask is not None:
            padding = _additive(key_padding_mask, "key_padding_mask", [(batch, span)], query.dtype)
            mask = padding[:, None, None] if mask is None else mask + padding[:, None, None]
        added = self.add_zero_attn + (self.bias_k is not None)
        return functional.pad(mask, (0, added)) if added and mask is not None else mask

    def forward(self, query: Any, key: Any, value: Any,  # type: ignore[override]
                key_padding_mask: Any = None, need_weights: bool = True, attn_mask: Any = None,
                average_attn_weights: bool = True, is_causal: bool = False) -> tuple[Any, Any]:
        inputs = [query, key, value]
        lone = query.ndim == 2
        if {x.ndim for x in inputs} not in ({2}, {3}) or query.shape[-1] != self.embed_dim:
            raise AssertionError(f"the query, key and value {[list(x.shape) for x in inputs]} must "
                                 f"all be 2-d or 3-d, and the query {self.embed_dim} wide")
        if is_causal and attn_mask is None:
            raise RuntimeError("is_causal only describes attn_mask, which must be given too")
        if lone:
            inputs = [x.unsqueeze(0) for x in inputs]
            key_padding_mask = None if key_padding_mask is None else key_padding_mask.unsqueeze(0)
        elif not self.batch_first:
            inputs = [x.transpose(0, 1) for x in inputs]
        mask = self._mask(inputs[0], inputs[1], attn_mask, key_padding_mask)
        query, key, value = self._heads(*inputs)
        dropout, weights = self.dropout * self.training, None
        if need_weights:
            scores = query / sqrt(self.head_dim) @ key.mT
            weights = (scores if mask is None else scores + mask).softmax(-1)
            weights = functional.dropout(weights, dropout)
            mixed = weights @ value
            weights = weights.mean(1) if average_attn_weights else weights
        else:
            causal = is_causal and key_padding_mask is None  # taken at its word, as PyTorch does
            mixed = functional.scaled_dot_product_attention(
                query, key, value, None if causal else mask, dropout, causal)
        # Lengths first in memory, since a seeded dropout of the result fills it in that order.
        output = functional.linear(mixed.permute(2, 0, 1, 3).flatten(2), self.out_proj.weight,
                                   self.out_proj.bias)
        if lone:
            return output.squeeze(1), None if weights is None else weights.squeeze(0)
        return output.transpose(0, 1) if self.batch_first else output, weights

    def extra_repr(self) -> str:
        return ""


class _TransformerLayer(Layer, d_model=REQUIRED, nhead=REQUIRED, dim_feedforward=2048, dropout=0.1,
                        activation="relu", layer_norm_eps=1e-5, batch_first=False, norm_first=False,
                        bias=True, device=None, dtype=None):
    _attentions: tuple[str, ...]

    def _set_up(self, options: dict[str, Any]) -> None:
        width, inner, p = options["d_model"], options["dim_feedforward"], options["dropout"]
        shared = {name: options[name] for name in ("bias", "device", "dtype")}
        activation = options["activation"]
        if isinstance(activation, str) and activation not in ("relu", "gelu"):
            raise RuntimeError(f"activation is 'relu', 'gelu' or a function, not {activation!r}")
        for name in self._attentions:
            setattr(self, name, MultiheadAttention(width, options["nhead"], p, **shared,
                                                   batch_first=options["batch_first"]))
        self.linear1 = Linear(width, inner, **shared)
        self.dropout = Dropout(p)
        self.linear2 = Linear(inner, width, **shared)
        blocks = range(1, len(self._attentions) + 2)
        for block in blocks:
            setattr(self, f"norm{block}", LayerNorm(width, options["layer_norm_eps"], **shared))
        for block in blocks:
            setattr(self, f"dropout{block}", Dropout(p))
        self.norm_first = options["norm_first"]
        self.activation = (getattr(functional, activation) if isinstance(activation, str)
                           else activation)

    def _feed_forward(self, x: Any) -> Any:
        return self.linear2(self.dropout(self.activation(self.linear1(x))))

    def _residuals(self, x: Any, *blocks: Callable[[Any], Any]) -> Any:
        for number, block in enumerate((*blocks, self._feed_forward), 1):
            norm, dropout = getattr(self, f"norm{number}"), getattr(self, f"dropout{number}")
            x = x + dropout(block(norm(x))) if self.norm_first else norm(x + dropout(block(x)))
        return x

    def extra_repr(self) -> str:
        return ""


def _attending(attention: Any, memory: Any, mask: Any, padding: Any,
               is_causal: bool | None) -> Callable[[Any], Any]:
    def attend(x: Any) -> Any:
        source = x if memory is None else memory
        return attention(x, source, source, attn_mask=mask, key_padding_mask=padding,
                         need_weights=False, is_causal=bool(is_causal))[0]

    return attend


class TransformerEncoderLayer(_TransformerLayer):
    _attentions = ("self_attn",)

    def forward(self, src: Any, src_mask: Any = None, src_key_padding_mask: Any = None,
                is_causal: bool = False) -> Any:
        return self._residuals(
            src, _attending(self.self_attn, None, src_mask, src_key_padding_mask, is_causal))


class TransformerDecoderLayer(_TransformerLayer):
    _attentions = ("self_attn", "multihead_attn")

    def forward(self, tgt: Any, memory: Any, tgt_mask: Any = None,  # type: ignore[override]
                memory_mask: Any = None, tgt_key_padding_mask: Any = None,
                memory_key_padding_mask: Any = None, tgt_is_causal: bool = False,
                memory_is_causal: bool = False) -> Any:
        return self._residuals(
            tgt, _attending(self.self_attn, None, tgt_mask, tgt_key_padding_mask, tgt_is_causal),
            _attending(self.multihead_attn, memory, memory_mask, memory_key_padding_mask,
                       memory_is_causal))


class _Stack(Module):
    def __init__(self, layer: Module, num_layers: int, norm: Module | None) -> None:
        super().__init__()
        self.layers = ModuleList(deepcopy(layer) for _ in range(num_layers))
        self.num_layers = num_layers
        self.norm = norm

    def _run(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        for layer in self.layers:
            x = layer(x, *args, **kwargs)
        return x if self.norm is None else self.norm(x)


class TransformerEncoder(_Stack):
    def __init__(self, encoder_layer: Module, num_layers: int, norm: Module | None = None,
                 enable_nested_tensor: bool = True, mask_check: bool = True) -> None:
        super().__init__(encoder_layer, num_layers, norm)

    def forward(self, src: Any, mask: Any = None, src_key_padding_mask: Any = None,
                is_causal: bool | None = None) -> Any:
        return self._run(src, src_mask=mask, src_key_padding_mask=src_key_padding_mask,
                         is_causal=bool(is_causal))


class TransformerDecoder(_Stack):
    def __init__(self, decoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)

    def forward(self, tgt: Any, memory: Any, *args: Any, **kwargs: Any) -> Any:
        return self._run(tgt, memory, *args, **kwargs)


class Transformer(Module):
    def __init__(self, d_model: int = 512, nhead: int = 8, num_encoder_layers: int = 6,
                 num_decoder_layers: int = 6, dim_feedforward: int = 2048, dropout: float = 0.1,
                 activation: Any = "relu", *, layer_norm_eps: float = 1e-5,
                 batch_first: bool = False, norm_first: bool = False, **shared: Any) -> None:
        super().__init__()
        layer = (d_model, nhead, dim_feedforward, dropout, activation, layer_norm_eps, batch_first,
                 norm_first)
        self.encoder = TransformerEncoder(
            TransformerEncoderLayer(*layer, **shared), num_encoder_layers,
            LayerNorm(d_model, layer_norm_eps, **shared))
        self.decoder = TransformerDecoder(
            TransformerDecoderLayer(*layer, **shared), num_decoder_layers,
            LayerNorm(d_model, layer_norm_eps, **shared))
        self.d_model, self.nhead, self.batch_first = d_model, nhead, batch_first
        for parameter in self.parameters():
            if parameter.ndim > 1:
                init.xavier_uniform_(parameter)

    def forward(self, src: Any, tgt: Any, src_mask: Any = None, tgt_mask: Any = None,
                memory_mask: Any = None, src_key_padding_mask: Any = None, *args: Any,
                src_is_causal: bool | None = None, **kwargs: Any) -> Any:
        memory = self.encoder(src, src_mask, src_key_padding_mask, src_is_causal)
        return self.decoder(tgt, memory, tgt_mask, memory_mask, *args, **kwargs)

    @staticmethod
    def generate_square_subsequent_mask(sz: int, device: Any = None, dtype: Any = None) -> Any:
        return torch.full((sz, sz), -inf, dtype=dtype, device=device).triu(1)
