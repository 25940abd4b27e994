"""Looking at wrappers and at the interpreter stack."""
import _husk
from _husk import Tensor

from torch._missing import no_attribute

_PLAIN, _DEAD = -1, -2


def is_functorch_wrapped_tensor(tensor: Tensor) -> bool:
    return tensor._ring is not None


def is_batchedtensor(tensor: Tensor) -> bool:
    return tensor._ring is not None and tensor._ring[0] == "vmap"


def is_gradtrackingtensor(tensor: Tensor) -> bool:
    return tensor._ring is not None and tensor._ring[0] in ("grad", "jvp")


def is_dead_tensor_wrapper(tensor: Tensor) -> bool:
    return maybe_get_level(tensor) == _DEAD


def maybe_get_level(tensor: Tensor) -> int:
    if tensor._ring is None:
        return _PLAIN
    transform, level, _, alive, _ = tensor._ring
    return level if alive or transform == "vmap" else _DEAD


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


def maybe_current_level() -> int | None:
    return _husk.current_level() or None


def current_level() -> int:
    if not _husk.current_level():
        raise RuntimeError("current_level: no transform is running")
    return _husk.current_level()


def get_dynamic_layer_stack_depth() -> int:
    return _husk.current_level()


def dump_tensor(tensor: Tensor) -> None:
    print(_husk.dump(tensor))


def dump_dls() -> None:
    print(_husk.dump())


__getattr__ = no_attribute(__name__)
