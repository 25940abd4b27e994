"""Attention with a function of one's own on every score."""
from __future__ import annotations

import operator
import warnings
from collections.abc import Callable
from functools import reduce
from inspect import Parameter, signature
from typing import Any, NamedTuple

import _husk
from _husk import Tensor

import torch
from torch._higher_order_ops._body import Body, Mismatch
from torch._missing import no_attribute
from torch.func import vmap
from torch.func._call import Function
from torch.nn.attention._block_mask import (DEFAULT_BLOCK, PARTIAL, BlockMask, MaskMod, as_pair,
                                            noop_mask)

__all__ = ["AuxOutput", "AuxRequest", "BlockMask", "FlexKernelOptions", "and_masks",
           "create_block_mask", "create_mask", "flex_attention", "noop_mask", "or_masks"]

FlexKernelOptions = dict[str, Any]
_score_mod_signature = Callable[[Any, Any, Any, Any, Any], Any]
_mask_mod_signature = MaskMod
_DEFAULT_SPARSE_BLOCK_SIZE = DEFAULT_BLOCK


class AuxRequest(NamedTuple):
    lse: bool = False
    max_scores: bool = False


class AuxOutput(NamedTuple):
    lse: Tensor | None = None
    max_scores: Tensor | None = None


def _identity(score: Any, batch: Any, head: Any, token_q: Any, token_kv: Any) -> Any:
    return score


def _body(api: str, role: str, function: Function) -> Body:
    def flatten(result: Any) -> list[Tensor]:
        if not isinstance(result, Tensor):
            raise Mismatch(f"{role} must return a tensor, not {type(result).__name__}")
        return [result]

    return Body(api, function, tuple, flatten)


def _joined(join: Function, alone: bool, mask_mods: tuple[MaskMod, ...]) -> MaskMod:
    if not all(map(callable, mask_mods)):
        raise RuntimeError(f"masks are joined from functions, not from {mask_mods}")

    def joined(b: Any, h: Any, q_idx: Any, kv_idx: Any) -> Any:
        verdicts = [mask_mod(b, h, q_idx, kv_idx) for mask_mod in mask_mods]
        if not any(isinstance(verdict, Tensor) for verdict in verdicts):
            verdicts.append(b.new_full((), alone, dtype=torch.bool))
        return reduce(join, verdicts)

    joined.__name__ = joined.__qualname__ = "and_mask" if alone else "or_mask"
    return joined


def and_masks(*mask_mods: MaskMod) -> MaskMod:
    return _joined(operator.and_, True, mask_mods)


def or_masks(*mask_mods: MaskMod) -> MaskMod:
    return _joined(operator.or_, False, mask_mods)


def _takes_score(function: Function) -> bool:
    count = sum(parameter.default is Parameter.empty
                for parameter in signature(function).parameters.values())
    if count not in (4, 5):
        raise AssertionError(f"a mask_mod takes 4 arguments and a score_mod 5, not {count}")
    return count == 5


def _sizes(batches: int | None, heads: int | None, *lengths: int) -> tuple[int, ...]:
    return (1 if batches is None else batches, 1 if heads is None else heads, *lengths)


def create_mask(mod_fn: Function, B: int | None, H: int | None, Q_LEN: int, KV_LEN: int,
                device: Any = None) -> Any:
    """The whole mask. For a score_mod, whether it leaves a score of zero above minus infinity."""
    mapped = mod_fn
    if _takes_score(mod_fn):
        def mapped(*indices: Any) -> Any:
            return ~mod_fn(torch.zeros(()), *indices).isneginf()
    for axis in reversed(range(4)):
        mapped = vmap(mapped, tuple(0 if other == axis else None for other in range(4)))
    return mapped(*(torch.arange(size, device=device) for size in _sizes(B, H, Q_LEN, KV_LEN)))


def create_block_mask(mask_mod: MaskMod, B: int | None, H: int | None, Q_LEN: int, KV_LEN: int,
                      device: Any = None, BLOCK_SIZE: int | tuple[int, int] = DEFAULT_BLOCK,
                      _compile: bool = False, separate_full_blocks: bool = True) -> BlockMask:
    """`None` for B or H makes one mask for every batch or head."""
    if _takes_score(mask_mod):
        raise AssertionError("create_block_mask takes a mask_mod, of 4 arguments, not a score_mod")
    size = as_pair(BLOCK_SIZE)
    blocks = _husk.create_block_mask(_body("create_block_mask", "mask_mod", mask_mod),
                                     _sizes(B, H, Q_LEN, KV_LEN), size)
    if not separate_full_blocks:
        blocks = blocks.clamp(max=PARTIAL)
    mask = BlockMask._of(blocks, (Q_LEN, KV_LEN), size, mask_mod, separate_full_blocks)
    return mask if device is None or str(device) == "cpu" else mask.to(device)


def _parts_of(mask: BlockMask, query: Tensor, key: Tensor) -> tuple[Any, ...]:
    if not isinstance(mask, BlockMask):
        raise TypeError(f"block_mask must be a BlockMask, not {type(mask).__name__}")
    lengths = (*query.shape[-2:-1], *key.shape[-2:-1])
    if len(lengths) == 2 and lengths != mask.seq_lengths:
        raise RuntimeError(f"flex_attention: the block mask is for {mask.seq_lengths} queries and "
                           f"keys, but there are {lengths}. Create it for these lengths")
    is_idle = mask.mask_mod is noop_mask
    return (None if is_idle else _body("flex_attention", "mask_mod", mask.mask_mod),
            mask._covering_blocks(), mask.BLOCK_SIZE)


def flex_attention(query: Tensor, key: Tensor, value: Tensor, score_mod: Function | None = None,
                   block_mask: BlockMask | None = None, scale: float | None = None,
                   enable_gqa: bool = False, return_lse: bool = False,
                   kernel_options: FlexKernelOptions | None = None, *,
                   return_aux: AuxRequest | None = None) -> Any:
    """`kernel_options` tune PyTorch's compiled kernels, and change no result."""
    if return_lse and return_aux is not None:
        raise ValueError("flex_attention takes return_lse or return_aux, not both")
    if return_lse:
        warnings.warn("return_lse is the older spelling of return_aux=AuxRequest(lse=True)",
                      FutureWarning, stacklevel=2)
    output, lse, max_scores = _husk.flex_attention(
        query, key, value,
        None if score_mod is None else _body("flex_attention", "score_mod", score_mod),
        None if block_mask is None else _parts_of(block_mask, query, key), scale, enable_gqa)
    if return_aux is not None:
        return output, AuxOutput(lse if return_aux.lse else None,
                                 max_scores if return_aux.max_scores else None)
    return (output, lse) if return_lse else output


__getattr__ = no_attribute(__name__)
