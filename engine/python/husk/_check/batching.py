"""Checks a vmap rule against a loop over the lanes."""
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from husk._check.packing import as_reals
from husk._check.replay import Replay, is_inexact
from husk._check.samples import Arguments, map_tensors, spread, tensors_in
from husk._check.verdict import AGREES, WRONG, Verdict, index_of

_MAX_LANES = 16


def _dims_of(tree: Any, dims: Any) -> Iterator[int | None]:
    """For each tensor of `tree`. One dimension may stand for a whole subtree."""
    if isinstance(dims, dict):
        tree, dims = list(tree.values()), [dims[key] for key in tree]
    if isinstance(dims, (tuple, list)):
        for item, dim in zip(tree, dims, strict=True):
            yield from _dims_of(item, dim)
    else:
        yield from [dims] * len(tensors_in(tree))


def _in_lane(tree: Any, dims: Any, lane: int) -> Any:
    remaining = _dims_of(tree, dims)

    def select(tensor: Tensor) -> Tensor:
        dim = next(remaining)
        return tensor if dim is None else tensor.select(dim, lane)

    return map_tensors(select, tree)


def _compare(given: Tensor, expected: Tensor, rounding: float) -> Verdict | None:
    if given.shape != expected.shape:
        return Verdict(WRONG, {}, [given.clone(), expected])
    if is_inexact(expected):
        rounding = max(rounding, torch.finfo(expected.dtype).eps)
    tolerance = max(rounding ** 0.5, 1e-4) if is_inexact(expected) else 0.0
    given, expected = as_reals(given).clone(), as_reals(expected)
    finite = torch.where(expected.isfinite(), expected.abs(), 0)
    margin = tolerance * (finite + finite.max()) + 16 * rounding if finite.numel() else 0.0
    is_wrong = ~(((given - expected).abs() <= margin) | (given == expected) | expected.isnan())
    if not is_wrong.any():
        return None
    at = int(is_wrong.reshape(-1).double().argmax())
    pair = torch.stack([given.reshape(-1)[at], expected.reshape(-1)[at]])
    error = float(((pair[0] - pair[1]).abs() / pair.abs().max()).nan_to_num(1.0))
    return Verdict(WRONG, {"element": index_of(at, given.shape), "error": error,
                           "wrong": int(is_wrong.sum()), "compared": given.numel()},
                   [given, expected])


def _against_loop(replay: Replay, info: Any, in_dims: Any, args: Arguments) -> Verdict:
    output, out_dims = replay.run_rule(info, in_dims, *map_tensors(torch.clone, args))
    rounding = max((torch.finfo(tensor.dtype).eps for tensor in tensors_in(args)
                    if is_inexact(tensor)), default=0.0)
    for place, (tensor, dim) in enumerate(zip(tensors_in(output), _dims_of(output, out_dims))):
        if dim is not None and tensor.shape[dim] != info.batch_size:
            return Verdict(WRONG, {"output": place, "out_dim": dim, "size": tensor.shape[dim],
                                   "batch_size": info.batch_size})
    for lane in spread(info.batch_size, _MAX_LANES):
        pairs = zip(tensors_in(_in_lane(output, out_dims, lane)),
                    tensors_in(replay.forward(_in_lane(args, in_dims, lane))), strict=True)
        for place, (given, expected) in enumerate(pairs):
            if verdict := _compare(given, expected, rounding):
                return verdict.adding(output=place, lane=[lane])
    return Verdict(AGREES)


def _is_right_in_front(replay: Replay, info: Any, in_dims: Any, args: Arguments) -> bool:
    """Whether the rule would agree if each batch arrived in dimension 0."""
    if not all(dim is None or isinstance(dim, int) for dim in in_dims):
        return False
    moved = tuple(arg.movedim(dim, 0) if dim else arg for arg, dim in zip(args, in_dims))
    try:
        return _against_loop(replay, info, tuple(dim and 0 for dim in in_dims),
                             moved).outcome == AGREES
    except Exception:
        return False


def check_batching(replay: Replay, args: Arguments, info: Any, in_dims: Any) -> Verdict:
    def check(args: Arguments) -> Verdict:
        verdict = _against_loop(replay, info, in_dims, args)
        if verdict.outcome != WRONG:
            return verdict
        returned_at = replay.returned_at
        batched = [(place, dim) for place, dim in enumerate(in_dims) if isinstance(dim, int)]
        if batched:
            place, dim = max(batched, key=lambda pair: pair[1])
            verdict = verdict.adding(input=replay.name_of(place), in_dim=dim, right_in_front=bool(
                dim and _is_right_in_front(replay, info, in_dims, args)))
        replay.returned_at = returned_at
        return verdict

    if info.batch_size == 0:
        return Verdict(AGREES)
    return replay.in_best_precision(args, _in_lane(args, in_dims, 0), check)
