"""torch.ops: the targets of a graph's nodes."""
from __future__ import annotations

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import _husk
from _husk import Tensor

from torch import _higher_order_ops as control, func
from torch._missing import lacks, no_attribute
from torch.func._call import Flat, Function

Tensors = Sequence[Tensor]

_VIEWS = {"alias", "as_strided", "detach", "diagonal", "expand", "permute", "select", "slice",
          "squeeze", "t", "transpose", "unsqueeze", "view"}


def _by_last_operand(args: Sequence[Any]) -> str:
    return "Tensor" if isinstance(args[-1], Tensor) else "Scalar"


def _of_power(args: Sequence[Any]) -> str:
    return f"Tensor_{_by_last_operand(args)}" if isinstance(args[0], Tensor) else "Scalar"


def _by_dims(along: str) -> Callable[[Sequence[Any]], str]:
    def choose(args: Sequence[Any]) -> str:
        tensor, dims, keepdim = args
        is_whole = not dims or len(dims) == tensor.ndim
        return "default" if is_whole and not keepdim else along

    return choose


# The ops whose overloads a script has to tell apart, and which of them ATen uses for a call.
_OVERLOADED: dict[str, Callable[[Sequence[Any]], str]] = {
    **dict.fromkeys(("add", "add_", "sub", "sub_", "mul", "mul_"), lambda args: "Tensor"),
    **dict.fromkeys(("eq", "ne", "lt", "le", "gt", "ge", "masked_fill"), _by_last_operand),
    "pow": _of_power, "sum": _by_dims("dim_IntList"), "mean": _by_dims("dim")}


class OpOverload:
    """The engine picks an overload by the arguments, so most ops have one object for all."""

    namespace = "aten"

    def __init__(self, name: str, operator: Function, packet: OpOverload | None = None) -> None:
        self.__module__ = "torch.ops.aten"
        self.__name__ = name
        self._operator = operator
        self._opname = name
        self._overloadpacket = self.overloadpacket = packet or self
        self._schema = SimpleNamespace(name=f"aten::{name}", is_mutable=name.endswith("_"))
        self.is_view = name in _VIEWS

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._operator(*args, **kwargs)

    def __getattr__(self, overload: str) -> OpOverload:
        if overload.startswith(("_", "is_", "has_")) or overload == "tags":
            raise AttributeError(lacks(f"OpOverload.{overload}"))
        if self._opname not in _OVERLOADED or self.overloadpacket is not self:
            return self
        made = vars(self)[overload] = OpOverload(self._opname, self._operator, self)
        return made

    def _overload_for(self, args: Sequence[Any]) -> OpOverload:
        choose = _OVERLOADED.get(self._opname)
        chosen: OpOverload = getattr(self, choose(args)) if choose else self
        return chosen

    def name(self) -> str:
        return str(self._schema.name)

    def __repr__(self) -> str:
        return f"aten.{self.__name__}"


class _Namespace:
    def __init__(self, name: str, members: dict[str, Any]) -> None:
        vars(self).update(members, _name=name)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(lacks(f"torch.ops.{self._name}.{name}"))


class HigherOrderOperator:
    """Takes and gives flat lists. A body is also given all that follows its own operands."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__module__ = "torch.ops.higher_order"
        self.__name__ = function.__name__.lstrip("_")
        self._function = function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    def name(self) -> str:
        return self.__name__

    __repr__ = name


def _while_loop(cond_fn: Function, body_fn: Function, carried: Tensors, shared: Tensors) -> Flat:
    return tuple(control.while_loop(lambda *now: cond_fn(*now, *shared),
                                    lambda *now: tuple(body_fn(*now, *shared)), tuple(carried)))


def _map_impl(f: Function, mapped: Tensors, shared: Tensors) -> Flat:
    return tuple(control.map(lambda rows: f(*rows, *shared), list(mapped)))


def _scan(combine_fn: Function, init: Tensors, mapped: Tensors, shared: Tensors, *,
          reverse: bool = False, length: int = 0) -> Flat:
    def combine(carried: Tensors, rows: Tensors | None) -> tuple[list[Tensor], list[Tensor]]:
        results = list(combine_fn(*carried, *rows or (), *shared))
        return results[:len(init)], results[len(init):]

    last, stacked = control.scan(combine, list(init), list(mapped), reverse=reverse,
                                 length=None if mapped else length)
    return (*last, *stacked)


def _vmap(f: Function, inputs: Tensors, *, in_dims: Sequence[int | None],
          randomness: str = "error") -> Any:
    return func.vmap(f, tuple(in_dims), randomness=randomness)(*inputs)


def _of_varying(f: Function, primals: Tensors, varies: Sequence[int]) -> tuple[Function, Flat]:
    def partly(*varying: Tensor) -> Any:
        given = iter(varying)
        return f(*(next(given) if flag else primal for primal, flag in zip(primals, varies)))

    return partly, tuple(primal for primal, flag in zip(primals, varies) if flag)


def _jvp(f: Function, primals: Tensors, tangents: Tensors, *, varies: Sequence[int]) -> Any:
    return func.jvp(*_of_varying(f, primals, varies), tuple(tangents))[1]


def _vjp(f: Function, primals: Tensors, seeds: Tensors, *, varies: Sequence[int]) -> Any:
    partly, varying = _of_varying(f, primals, varies)
    return func.vjp(partly, *varying)[1](tuple(seeds))


def _flex_attention(score_graph: Function | None, mask_graph: Function | None, operands: Tensors,
                    rest: Tensors, *, fused: object) -> Flat:
    """`fused` holds the graphs' programs, the scale and the size of the blocks."""
    return _husk.run_attention_node(fused, [*operands, *rest])


def _flex_attention_backward(*args: Any, fused: object) -> Flat:
    return _flex_attention(*args, fused=fused)


def _assert_scalar(condition: Any, message: str) -> None:
    if not _husk.guard(condition, True):
        raise RuntimeError(message)


_on_numbers: dict[str, Function] = {
    "sym_size": lambda tensor, *dim: tensor.size(*dim),
    "sym_stride": lambda tensor, *dim: tensor.stride(*dim),
    "_local_scalar_dense": Tensor.item, "_assert_scalar": _assert_scalar}
_operators = _husk.operators("aten")
_inner_names: dict[str, Function] = {
    "_unsafe_view": _operators["view"],
    "_softmax": lambda tensor, dim, half_to_float: _operators["softmax"](tensor, dim),
    "_log_softmax": lambda tensor, dim, half_to_float: _operators["log_softmax"](tensor, dim)}
aten = _Namespace("aten", {name: OpOverload(name, operator) for name, operator in (
    _operators | _on_numbers | _inner_names).items()})
_flat_forms: list[Function] = [control.cond, _while_loop, _map_impl, _scan, _vmap, _jvp, _vjp,
                               _flex_attention, _flex_attention_backward]
higher_order = _Namespace("higher_order",
                          {op.__name__: op for op in map(HigherOrderOperator, _flat_forms)})
__getattr__ = no_attribute(__name__)
