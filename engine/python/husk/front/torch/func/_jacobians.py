"""jacrev, jacfwd and hessian."""
from __future__ import annotations

from typing import Any

from torch.func._call import Function, Transform, check_chunk_size, randomness_code
from torch.func._derivatives import Argnums, Differentiation


def _jacobian_of(kind: str, transform: Transform, chunk_size: int | None = None,
                 randomness: int = 0) -> Function:
    def jacobian(*args: Any) -> Any:
        call = Differentiation(transform, args, {})
        _, blocks, aux, _ = call.start(kind, call.constants(), (), chunk_size, randomness)
        width = len(call.variables.leaves)
        rows = (call.per_variable(blocks[i:i + width]) for i in range(0, len(blocks), width))
        return call.with_aux((call.outputs.holding(rows),), aux)

    return transform.dress(jacobian)


def jacrev(func: Function, argnums: Argnums = 0, *, has_aux: bool = False,
           chunk_size: int | None = None) -> Function:
    """Returns the function that computes the Jacobian of `func`, a row at a time."""
    check_chunk_size("jacrev", chunk_size)
    transform = Transform("jacrev", func, argnums=argnums, has_aux=has_aux, chunk_size=chunk_size)
    return _jacobian_of("jacrev", transform, chunk_size)


def jacfwd(func: Function, argnums: Argnums = 0, has_aux: bool = False, *,
           randomness: str = "error") -> Function:
    """Returns the function that computes the Jacobian of `func`, a column at a time."""
    transform = Transform("jacfwd", func, argnums=argnums, has_aux=has_aux, randomness=randomness)
    return _jacobian_of("jacfwd", transform, randomness=randomness_code(randomness))


def hessian(func: Function, argnums: Argnums = 0) -> Function:
    """Returns the function that computes the Hessian of `func`, as jacfwd of jacrev."""
    inner = _jacobian_of("jacrev", Transform("jacrev", func, argnums=argnums, has_aux=False))
    return _jacobian_of("jacfwd", Transform("hessian", inner, argnums=argnums, has_aux=False))
