"""The older calls for Jacobians and their products, on plain autograd."""
from __future__ import annotations

from collections.abc import Callable
from typing import Any

import _husk
from _husk import Tensor

from torch._grad_mode import enable_grad
from torch._missing import lacks, no_attribute
from torch.autograd._passes import grad

Tensors = tuple[Tensor, ...]
_stack = _husk.operators("torch")["stack"]


def _packed(value: Any) -> Tensors:
    return value if isinstance(value, tuple) else (value,)


def _like(values: Any, model: Any) -> Any:
    return tuple(values) if isinstance(model, tuple) else values[0]


def _pull_back(outputs: Tensors, inputs: Tensors, seeds: Any, create_graph: bool) -> Tensors:
    """Zeros stand for what is independent."""
    live = [(output, seed) for output, seed in zip(outputs, seeds) if output.requires_grad]
    if not live:
        return tuple(given.new_zeros(given.shape) for given in inputs)
    found, weights = zip(*live)
    return grad(found, inputs, weights, True, create_graph, materialize_grads=True)


def _run(func: Callable[..., Any], inputs: Any, create_graph: bool,
         strict: bool) -> tuple[Tensors, Any]:
    if strict:
        raise NotImplementedError(lacks("strict=True in torch.autograd.functional"))
    leaves = tuple(given.view_as(given) if create_graph and given.requires_grad
                   else given.detach().requires_grad_() for given in _packed(inputs))
    return leaves, func(*leaves)


def _results(values: Tensors, model: Any, create_graph: bool) -> Any:
    return _like([value if create_graph else value.detach() for value in values], model)


def _gradient_of(func: Callable[..., Any], model: Any) -> Callable[..., Any]:
    return lambda *leaves: _like(_pull_back((func(*leaves),), leaves, [None], True), model)


@enable_grad()
def vjp(func: Callable[..., Any], inputs: Any, v: Any = None, create_graph: bool = False,
        strict: bool = False) -> tuple[Any, Any]:
    leaves, output = _run(func, inputs, create_graph, strict)
    products = _pull_back(_packed(output), leaves, _packed(v), create_graph)
    return _results(_packed(output), output, create_graph), _results(products, inputs, create_graph)


@enable_grad()
def jvp(func: Callable[..., Any], inputs: Any, v: Any = None, create_graph: bool = False,
        strict: bool = False) -> tuple[Any, Any]:
    """The pullback is linear in its seeds, so its own pullback is the jvp."""
    leaves, output = _run(func, inputs, create_graph, strict)
    seeds = tuple(part.new_zeros(part.shape, requires_grad=True) for part in _packed(output))
    gradients = _pull_back(_packed(output), leaves, seeds, True)
    products = _pull_back(gradients, seeds, _packed(v), create_graph)
    return _results(_packed(output), output, create_graph), _results(products, output, create_graph)


@enable_grad()
def jacobian(func: Callable[..., Any], inputs: Any, create_graph: bool = False,
             strict: bool = False, vectorize: bool = False, strategy: str = "reverse-mode") -> Any:
    """`vectorize` and `strategy` choose among ways to the same result, and this has one."""
    leaves, output = _run(func, inputs, create_graph, strict)
    blocks = []
    for part in _packed(output):
        rows = [_pull_back((element,), leaves, [None], create_graph)
                for element in part.reshape(-1)]
        blocks.append(_results(tuple(_stack(column).view(part.shape + leaf.shape)
                                     for column, leaf in zip(zip(*rows), leaves)),
                               inputs, create_graph))
    return _like(blocks, output)


def hessian(func: Callable[..., Any], inputs: Any, create_graph: bool = False, strict: bool = False,
            vectorize: bool = False, outer_jacobian_strategy: str = "reverse-mode") -> Any:
    return jacobian(_gradient_of(func, inputs), inputs, create_graph, strict)


@enable_grad()
def vhp(func: Callable[..., Any], inputs: Any, v: Any = None, create_graph: bool = False,
        strict: bool = False) -> tuple[Any, Any]:
    leaves, output = _run(func, inputs, create_graph, strict)
    gradients = _pull_back((output,), leaves, [None], True)
    products = _pull_back(gradients, leaves, _packed(v), create_graph)
    return _results((output,), output, create_graph), _results(products, inputs, create_graph)


hvp = vhp  # a Hessian is symmetric

__getattr__ = no_attribute(__name__)
