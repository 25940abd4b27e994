"""Looking at wrappers and at the interpreter stack, and building both by hand."""
from enum import Enum
from typing import NamedTuple

import _husk
from _husk import Tensor

from torch._missing import no_attribute
from torch._tensor_layout import take_on, was_reshaped
from torch.func._call import randomness_code

_PLAIN, _DEAD = -1, -2
_fallback = {"enabled": True, "warns": True}


def _transform_of(tensor: Tensor) -> str | None:
    return tensor._ring[0] if tensor._ring else None


def is_functorch_wrapped_tensor(tensor: Tensor) -> bool:
    return tensor._ring is not None


def is_batchedtensor(tensor: Tensor) -> bool:
    return _transform_of(tensor) == "vmap"


def is_gradtrackingtensor(tensor: Tensor) -> bool:
    return _transform_of(tensor) in ("grad", "jvp")


def is_functionaltensor(tensor: Tensor) -> bool:
    return _transform_of(tensor) == "functionalize"


def is_legacy_batchedtensor(tensor: Tensor) -> bool:
    return False


def is_dead_tensor_wrapper(tensor: Tensor) -> bool:
    return maybe_get_level(tensor) == _DEAD


def maybe_get_level(tensor: Tensor) -> int:
    if tensor._ring is None:
        return _PLAIN
    _, level, _, alive, _ = tensor._ring
    return level if alive or not is_gradtrackingtensor(tensor) else _DEAD


def maybe_get_bdim(tensor: Tensor) -> int:
    return tensor._ring[2] if tensor._ring else -1


def dlevel(tensor: Tensor) -> int:
    """The level of a grad or jvp wrapper, -1 if it is dead, and 0 for any other tensor."""
    return max(maybe_get_level(tensor), -1) if is_gradtrackingtensor(tensor) else 0


def get_unwrapped(tensor: Tensor) -> Tensor:
    if tensor._ring is None:
        raise RuntimeError("get_unwrapped: this tensor has no wrapper")
    return _husk.debug_unwrap(tensor, False)


def unwrap_if_dead(tensor: Tensor) -> Tensor:
    return get_unwrapped(tensor) if is_dead_tensor_wrapper(tensor) else tensor


def unwrap_dead_wrappers(args: tuple[object, ...]) -> tuple[object, ...]:
    return tuple(unwrap_if_dead(arg) if isinstance(arg, Tensor) else arg for arg in args)


# ---- The stack ----


class TransformType(Enum):
    Torch = 0
    Vmap = 1
    Grad = 2
    Jvp = 3
    Functionalize = 4


class CInterpreter(NamedTuple):
    number: int
    transform: str

    def level(self) -> int:
        return self.number

    def key(self) -> TransformType:
        return TransformType[self.transform.title()]


def get_interpreter_stack() -> list[CInterpreter] | None:
    return [CInterpreter(*entry) for entry in enumerate(_husk.stack(), 1)] or None


def peek_interpreter_stack() -> CInterpreter | None:
    stack = get_interpreter_stack()
    return stack[-1] if stack else None


def maybe_current_level() -> int | None:
    return _husk.current_level() or None


def current_level() -> int:
    if not _husk.current_level():
        raise RuntimeError("current_level: no transform is running")
    return _husk.current_level()


def get_dynamic_layer_stack_depth() -> int:
    return _husk.current_level()


def are_transforms_active() -> bool:
    return _husk.current_level() > 0


def dump_tensor(tensor: Tensor) -> bool:
    print(_husk.dump(tensor))
    return True


def dump_dls() -> None:
    print(_husk.dump())


def dump_local_tls() -> None:
    print(f"levels: {_husk.dump()}\ngrad enabled: {_husk.is_grad_enabled()}\n"
          f"forward grad enabled: {get_fwd_grad_enabled()}\n"
          f"requires_grad_ allowed: {get_inplace_requires_grad_allowed()}")


# ---- By hand ----


def _vmap_increment_nesting(batch_size: int, randomness: str) -> int:
    return _husk.push_level("vmap", randomness_code(randomness), batch_size)


def _grad_increment_nesting() -> int:
    return _husk.push_level("grad")


def _jvp_increment_nesting() -> int:
    return _husk.push_level("jvp")


def _func_increment_nesting(reapply_views: bool) -> int:
    return _husk.push_level("functionalize", not reapply_views)


def _pop(transform: str) -> int:
    if _husk.stack()[-1:] != [transform]:
        raise RuntimeError(f"the top level is no {transform}: the stack is {_husk.dump()}")
    return _husk.pop_level()


def _vmap_decrement_nesting() -> int:
    return _pop("vmap")


def _grad_decrement_nesting() -> int:
    return _pop("grad")


def _jvp_decrement_nesting() -> int:
    return _pop("jvp")


def _func_decrement_nesting() -> int:
    return _pop("functionalize")


def _wrap(tensor: Tensor, level: int, transforms: tuple[str, ...], batch_dim: int = 0) -> Tensor:
    if level < 1 or not set(_husk.stack()[level - 1:level]) & set(transforms):
        raise RuntimeError(f"level {level} is no {' or '.join(transforms)}: the stack is "
                           f"{_husk.dump()}")
    return _husk.wrap(tensor, level, batch_dim)


def _add_batch_dim(tensor: Tensor, batch_dim: int, level: int) -> Tensor:
    return _wrap(tensor, level, ("vmap",), batch_dim)


def _wrap_for_grad(tensor: Tensor, level: int) -> Tensor:
    return _wrap(tensor, level, ("grad", "jvp"))


def _wrap_functional_tensor(tensor: Tensor, level: int) -> Tensor:
    return _wrap(tensor, level, ("functionalize",))


def _unwrap_batched(tensor: Tensor, level: int) -> tuple[Tensor, int | None]:
    if is_batchedtensor(tensor) and maybe_get_level(tensor) == level:
        return _husk.unwrap(tensor, level), maybe_get_bdim(tensor)
    return tensor, None


def _remove_batch_dim(tensor: Tensor, level: int, batch_size: int, out_dim: int) -> Tensor:
    inner, batch_dim = _unwrap_batched(tensor, level)
    if batch_dim is None:
        inner, batch_dim = inner.expand(batch_size, *inner.shape), 0
    return inner.movedim(batch_dim, out_dim)


def _unwrap_for_grad(tensor: Tensor, level: int) -> Tensor:
    return _husk.unwrap(tensor, level) if dlevel(tensor) == level else tensor


def _unwrap_functional_tensor(tensor: Tensor, reapply_views: bool) -> Tensor:
    if not is_functionaltensor(tensor):
        raise RuntimeError("_unwrap_functional_tensor: this tensor has no functional wrapper")
    return _husk.unwrap(tensor, maybe_get_level(tensor))


def _propagate_functional_input_mutation(unwrapped: Tensor, wrapped: Tensor) -> None:
    if was_reshaped(wrapped):
        _husk.below_level(maybe_get_level(wrapped),
                          lambda: take_on(unwrapped, get_unwrapped(wrapped)))
    else:
        _husk.propagate_writes(unwrapped, wrapped)


def _assert_wrapped_functional(unwrapped: Tensor, wrapped: Tensor) -> None:
    if not is_functionaltensor(wrapped) or get_unwrapped(wrapped) is not unwrapped:
        raise RuntimeError("the second tensor is no functional wrapper of the first")


def reshape_dim_into(src: int, dst: int, x: Tensor) -> Tensor:
    """Merges dimension `src` into `dst`, which counts without it, as the slower part."""
    dst = range(x.ndim - 1)[dst]
    return x.movedim(src, dst).flatten(dst, dst + 1)


def reshape_dim_outof(src: int, size1: int, x: Tensor) -> Tensor:
    return x.unflatten(src, (size1, x.shape[src] // size1 if size1 else 0))


# ---- Switches ----


def set_inplace_requires_grad_allowed(allowed: bool) -> None:
    _husk.allow_requires_grad(bool(allowed))


def get_inplace_requires_grad_allowed() -> bool:
    allowed = _husk.allow_requires_grad(False)
    _husk.allow_requires_grad(allowed)
    return allowed


def set_fwd_grad_enabled(enabled: bool) -> None:
    _husk.set_forward_grad_enabled(bool(enabled))


def get_fwd_grad_enabled() -> bool:
    enabled = _husk.set_forward_grad_enabled(True)
    _husk.set_forward_grad_enabled(enabled)
    return enabled


def _set_vmap_fallback_enabled(enabled: bool) -> None:
    _fallback["enabled"] = enabled
    _husk.set_vmap_fallback(enabled, _fallback["warns"])


def _set_vmap_fallback_warning_enabled(enabled: bool) -> None:
    _fallback["warns"] = enabled
    _husk.set_vmap_fallback(_fallback["enabled"], enabled)


def _is_vmap_fallback_enabled() -> bool:
    return _fallback["enabled"]


__getattr__ = no_attribute(__name__)
