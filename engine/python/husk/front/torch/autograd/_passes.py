"""backward and grad."""
from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import _husk
from _husk import Tensor

from torch.func import vmap


def _listed(tensors: Tensor | Iterable[Any]) -> list[Any]:
    return [tensors] if isinstance(tensors, Tensor) else list(tensors)


def _dense(tensors: Iterable[Any]) -> list[Any]:
    """A jagged tensor's history is that of its values."""
    return [tensor._values if isinstance(tensor, Tensor) and tensor.is_nested else tensor
            for tensor in tensors]


def _seeds(given: Any, outputs: list[Tensor]) -> list[Tensor | None]:
    seeds = [None] * len(outputs) if given is None else _listed(given)
    if len(seeds) != len(outputs):
        raise RuntimeError(f"there are {len(seeds)} gradients for {len(outputs)} outputs")
    return _dense(seeds)


def backward(tensors: Any, grad_tensors: Any = None, retain_graph: bool | None = None,
             create_graph: bool = False, inputs: Any = None) -> None:
    """Adds the gradient of `tensors` to the `grad` of each leaf, or of each of `inputs`."""
    outputs = _listed(tensors)
    goals = [] if inputs is None else _listed(inputs)
    if inputs is not None and not goals:
        raise RuntimeError("backward: inputs must not be empty")
    _husk.backward(_dense(outputs), _dense(goals), _seeds(grad_tensors, outputs),
                   create_graph if retain_graph is None else retain_graph, create_graph, True, True)


def grad(outputs: Any, inputs: Any, grad_outputs: Any = None, retain_graph: bool | None = None,
         create_graph: bool = False, only_inputs: bool = True, allow_unused: bool | None = None,
         is_grads_batched: bool = False, materialize_grads: bool = False) -> tuple[Any, ...]:
    """Returns the gradient of `outputs` by each of `inputs`."""
    if materialize_grads and allow_unused is False:
        raise ValueError("materialize_grads=True cannot go with allow_unused=False")
    outputs, originals = _dense(_listed(outputs)), _listed(inputs)
    inputs = _dense(originals)
    retains = create_graph if retain_graph is None else retain_graph

    def pull_back(*seeds: Tensor | None) -> tuple[Tensor | None, ...]:
        return _husk.backward(outputs, inputs, seeds, retains, create_graph,
                              bool(allow_unused or materialize_grads), False)

    def pull_back_lane(*seeds: Tensor) -> dict[int, Tensor]:
        return {i: found for i, found in enumerate(pull_back(*seeds)) if found is not None}

    seeds = _seeds(grad_outputs, outputs)
    if is_grads_batched:
        gradients = tuple(map(vmap(pull_back_lane)(*seeds).get, range(len(inputs))))
    else:
        gradients = pull_back(*seeds)
    dense = (given.new_zeros(given.shape, requires_grad=create_graph)
             if found is None and materialize_grads else found
             for given, found in zip(inputs, gradients))
    return tuple(original._with(found) if found is not None and original.is_nested else found
                 for original, found in zip(originals, dense))


def Variable(data: Tensor, requires_grad: bool = False) -> Tensor:
    return data.detach().requires_grad_(requires_grad)
