"""Derivatives against finite differences."""
from __future__ import annotations

from collections.abc import Callable
from typing import Any

import _husk
from _husk import Tensor

from torch._grad_mode import enable_grad
from torch.autograd import forward_ad
from torch.autograd._passes import grad
from torch.autograd.functional import jacobian

_torch = _husk.operators("torch")


class GradcheckError(RuntimeError):
    pass


def _packed(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, (tuple, list)) else (value,)


def _is_variable(value: object) -> bool:
    return isinstance(value, Tensor) and value.requires_grad


def _flattened(func: Callable[..., Any], inputs: tuple[Any, ...]) -> tuple[Any, Tensor]:
    """`func` as a function from one vector to another, and the vector that stands for `inputs`."""
    variables = list(filter(_is_variable, inputs))
    if not variables:
        raise ValueError("gradcheck needs an input that requires a gradient")

    def flat(vector: Tensor) -> Tensor:
        parts = iter(vector.split([variable.numel() for variable in variables]))
        outputs = _packed(func(*(next(parts).view_as(value).to(value.dtype).clone()
                                 if _is_variable(value) else value for value in inputs)))
        return _torch["cat"]([output.flatten() for output in outputs
                              if isinstance(output, Tensor) and output.dtype.is_floating_point])

    return flat, _torch["cat"]([variable.detach().flatten() for variable in variables])


def _pushed(flat: Any, vector: Tensor, direction: Tensor) -> Tensor:
    with forward_ad.dual_level():
        primal, tangent = forward_ad.unpack_dual(flat(forward_ad.make_dual(vector, direction)))
        return primal.new_zeros(primal.shape) if tangent is None else tangent


def gradcheck(func: Callable[..., Any], inputs: Any, *, eps: float = 1e-6, atol: float = 1e-5,
              rtol: float = 1e-3, raise_exception: bool = True, check_forward_ad: bool = False,
              check_backward_ad: bool = True, fast_mode: bool = False) -> bool:
    """Always compares whole Jacobians, for which `fast_mode` is only a short cut."""
    flat, vector = _flattened(func, _packed(inputs))
    basis = _torch["eye"](len(vector), dtype=vector.dtype)

    def columns(column: Callable[[Tensor], Tensor]) -> Tensor:
        return _torch["stack"]([column(direction) for direction in basis], 1)

    def at(point: Tensor) -> Tensor:
        return flat(point.requires_grad_()).detach()  # type: ignore[no-any-return]

    expected = columns(lambda step: (at(vector + step * eps) - at(vector - step * eps)) / (2 * eps))
    found = {}
    if check_backward_ad:
        found["backward"] = jacobian(flat, vector)
    if check_forward_ad:
        found["forward"] = columns(lambda direction: _pushed(flat, vector, direction))
    for mode, matrix in found.items():
        if not matrix.to(expected.dtype).allclose(expected, rtol, atol):
            if raise_exception:
                raise GradcheckError(f"the Jacobian by {mode} mode is\n{matrix}\nbut finite "
                                     f"differences give\n{expected}")
            return False
    return True


def gradgradcheck(func: Callable[..., Any], inputs: Any, grad_outputs: Any = None, *,
                  check_fwd_over_rev: bool = False, check_rev_over_rev: bool = True,
                  **options: Any) -> bool:
    flat, vector = _flattened(func, _packed(inputs))
    if grad_outputs is None:
        seed = _torch["rand_like"](flat(vector)) * 2 - 1
    else:
        seed = _torch["cat"]([part.detach().flatten() for part in _packed(grad_outputs)])

    @enable_grad()
    def pullback(vector: Tensor, seed: Tensor) -> Any:
        vector = vector if vector.requires_grad else vector.requires_grad_()
        return grad(flat(vector), vector, seed, create_graph=True, materialize_grads=True)

    return gradcheck(pullback, (vector.requires_grad_(), seed.requires_grad_()), **options,
                     check_forward_ad=check_fwd_over_rev, check_backward_ad=check_rev_over_rev)
