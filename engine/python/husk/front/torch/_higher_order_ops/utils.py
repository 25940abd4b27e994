"""Helpers for those who write ops that take functions."""
from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from _husk import Tensor

import torch
from torch._missing import no_attribute
from torch.func._call import Function, Tree
from torch.fx.experimental.proxy_tensor import make_fx as reenter_make_fx
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

__all__ = ["autograd_not_implemented", "reenter_make_fx"]


def _stack_pytree(pytrees: Sequence[Any]) -> Any:
    def stack(*leaves: Any) -> Any:
        return None if all(leaf is None for leaf in leaves) else getattr(torch, "stack")(leaves)

    return tree_map(stack, *pytrees)


def _unstack_pytree(xs: Any) -> list[Any]:
    tree = Tree(xs).require_tensors(RuntimeError, "the leaves of xs")
    if len({len(tensor) for tensor in tree.tensors()}) > 1:
        raise RuntimeError("the tensors in xs differ in their number of rows")
    return [tree.holding(rows) for rows in zip(*tree.tensors())]


class _DelayedError(torch.autograd.Function):
    """Makes `result` depend on `inputs`, by a node that raises."""

    generate_vmap_rule = True

    @staticmethod
    def forward(message: str, result: Tensor, *inputs: Tensor) -> Tensor:
        return result.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: Sequence[Any], output: Tensor) -> None:
        ctx.message = inputs[0]

    @staticmethod
    def backward(ctx: Any, *seeds: Tensor) -> Any:
        raise RuntimeError(ctx.message)


def autograd_not_implemented(op: Function, deferred_error: bool) -> Function:
    """Returns `op`, which refuses inputs that need a gradient: at once, or when backward comes."""
    def guarded(*args: Any, **kwargs: Any) -> Any:
        variables = [leaf for leaf in tree_leaves((args, kwargs))
                     if isinstance(leaf, Tensor) and leaf.requires_grad and torch.is_grad_enabled()]
        message = f"autograd is not implemented for {getattr(op, '__name__', op)}"
        if variables and not deferred_error:
            raise RuntimeError(message)
        with torch.no_grad():
            results = op(*args, **kwargs)
        return results if not variables else tree_map_only(
            Tensor, lambda result: _DelayedError.apply(message, result, *variables), results)

    return guarded


__getattr__ = no_attribute(__name__)
