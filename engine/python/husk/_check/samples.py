"""Copies of a call's arguments, as the function saw them in a few lanes."""
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C import _functorch

from husk._check.verdict import CannotTell

_MAX_LANES = 4

Arguments = tuple[Any, ...]


class Sample(NamedTuple):
    lane: list[int]  # an index for each vmap level; empty if none batches an argument
    args: Arguments


def map_tensors(change: Callable[[Tensor], Any], tree: Any) -> Any:
    """Any other container may be state that the function shares with the program."""
    if isinstance(tree, Tensor):
        return change(tree)
    if type(tree) not in (tuple, list, dict) or not tensors_in(tree):
        return tree
    if isinstance(tree, dict):
        return {key: map_tensors(change, item) for key, item in tree.items()}
    return type(tree)(map_tensors(change, item) for item in tree)


def tensors_in(tree: Any) -> list[Tensor]:
    if type(tree) in (tuple, list, dict):
        items = tree.values() if isinstance(tree, dict) else tree
        return [tensor for item in items for tensor in tensors_in(item)]
    return [tree] if isinstance(tree, Tensor) else []


def rings_of(tensor: Tensor) -> Iterator[Tensor]:
    """From `tensor` itself down to the plain tensor."""
    yield tensor
    while _functorch.is_functorch_wrapped_tensor(tensor):
        tensor = _functorch.get_unwrapped(tensor)
        yield tensor


def core_of(tensor: Tensor) -> Tensor:
    return list(rings_of(tensor))[-1]


def levels_of(kind: str) -> list[int]:
    """The numbers of the running levels of one kind: "Vmap", "Grad" or "Jvp"."""
    return [level.level() for level in _functorch.get_interpreter_stack() or ()
            if level.key().name == kind]


def _batches(tensor: Tensor) -> list[tuple[int, int, int]]:
    """The level, the axis and the size of each batch, the outermost level first."""
    rings = list(rings_of(tensor))
    return [(_functorch.maybe_get_level(ring), axis := _functorch.maybe_get_bdim(ring),
             inner.shape[axis])
            for ring, inner in zip(rings, rings[1:]) if _functorch.is_batchedtensor(ring)][::-1]


def _copy_in_lane(tensor: Tensor, lane: Mapping[int, int]) -> Tensor:
    plain = core_of(tensor)
    if type(plain) not in (Tensor, torch.nn.Parameter) or plain.is_meta:
        raise CannotTell("an argument is a tensor subclass, or has no values")
    plain = plain.detach()
    for level, axis, _ in _batches(tensor):
        plain = plain.select(axis, lane[level])
    return plain.clone()


def spread(size: int, count: int) -> list[int]:
    """Up to `count` indices, evenly from the first to the last."""
    return sorted({(size - 1) * step // max(count - 1, 1) for step in range(count) if size})


def take_samples(args: Arguments, levels: list[int], count: int = _MAX_LANES) -> list[Sample]:
    sizes = {level: size for tensor in tensors_in(args) for level, _, size in _batches(tensor)}
    lanes = {level: spread(size, count) for level, size in sizes.items()}
    samples = []
    for step in range(max(map(len, lanes.values()), default=1)):
        lane = {level: indices[step % len(indices)] for level, indices in lanes.items()}
        copies = map_tensors(lambda tensor: _copy_in_lane(tensor, lane), args)
        samples.append(Sample([lane.get(level, 0) for level in levels if lane], copies))
    return samples
