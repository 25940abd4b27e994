"""Functions with derivatives and batching rules of their own."""
from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any, NamedTuple

import _husk
from _husk import UNMAPPED, Tensor

from husk._outlines import given_json
from torch._mistakes import mistaken
from torch._grad_mode import no_grad
from torch._missing import no_attribute
from torch.func._call import RANDOMNESS, Tree
from torch.func._vmap import dims_of_tensors

Optionals = Sequence[Tensor | None]


class VmapInfo(NamedTuple):
    batch_size: int
    randomness: str


def _only_tensors(values: Iterable[Any]) -> list[Tensor]:
    return [value for value in values if isinstance(value, Tensor)]


def _spread(tensors: Iterable[Any], is_tensor: Iterable[bool]) -> tuple[Any, ...]:
    """Puts None in the other places."""
    remaining = iter(tensors)
    return tuple(next(remaining) if present else None for present in is_tensor)


def _places_of(wanted: Iterable[Tensor], among: Sequence[Tensor]) -> list[int]:
    identities = set(map(id, wanted))
    return [place for place, tensor in enumerate(among) if id(tensor) in identities]


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


class _Signature:
    """Which of a function's arguments, or results, are tensors. Nested ones are constant."""

    def __init__(self, parts: tuple[Any, ...]) -> None:
        self.count = len(parts)
        self.places = [place if isinstance(part, Tensor) else None
                       for place, part in enumerate(parts) for _ in Tree(part).slots]

    def to_user(self, values: Sequence[Any], absent: Any = None) -> tuple[Any, ...]:
        by_place = dict(zip(self.places, values))
        return tuple(by_place.get(place, absent) for place in range(self.count))

    def from_user(self, returned: Any, who: str) -> list[Any]:
        values = _as_tuple(returned)
        if len(values) < self.count or any(value is not None for value in values[self.count:]):
            raise RuntimeError(f"{who} must return {self.count} values, not {len(values)}")
        for place, value in enumerate(values):
            if value is not None and place not in self.places:
                raise RuntimeError(f"{who} must return None at position {place}, for what is no "
                                   "tensor")
        return [None if place is None else values[place] for place in self.places]


class FunctionCtx:
    """What one level remembers of one call. The extension calls the methods that begin with _."""

    needs_input_grad: tuple[bool, ...]

    def __init__(self, invocation: _Invocation) -> None:
        self._invocation: _Invocation | None = invocation
        self._function = invocation.function
        self._description = invocation.description
        self._inputs = invocation.inputs
        self._saved: tuple[Any, ...] | None = None
        self._marks: dict[str, tuple[Any, ...]] = {}
        self._materializes = True

    def _save(self, purpose: str, tensors: tuple[Any, ...]) -> None:
        for tensor in tensors:
            if tensor is not None and not isinstance(tensor, Tensor):
                raise TypeError(f"only tensors can be saved, not {type(tensor).__name__}. Keep it "
                                "as an attribute of ctx")
        self._marks[purpose] = tensors

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        self._save("backward", tensors)

    def save_for_forward(self, *tensors: Tensor | None) -> None:
        self._save("jvp", tensors)

    def mark_dirty(self, *args: Tensor) -> None:
        self._marks["dirty"] = args

    def mark_non_differentiable(self, *args: Tensor) -> None:
        self._marks["constant"] = args

    def set_materialize_grads(self, value: bool) -> None:
        self._materializes = bool(value)

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        if self._saved is None:
            raise RuntimeError("saved_tensors can be read only inside backward and jvp")
        return self._saved

    def _set_up(self, inputs: tuple[Tensor, ...], outputs: tuple[Tensor, ...]) -> tuple[Any, ...]:
        """Afterwards the ctx holds no tensor, since the tensors come to hold it."""
        invocation, self._invocation = self._invocation, None
        assert invocation
        output = invocation.results.holding(outputs)
        self._outputs = _Signature(_as_tuple(output))
        if not invocation.takes_ctx:
            self._function.setup_context(self, invocation.arguments.holding(inputs), output)
        marks, self._marks = self._marks, {}
        self._is_tensor = {rule: [tensor is not None for tensor in marks.get(rule, ())]
                           for rule in ("backward", "jvp")}
        if not set(marks.get("dirty", ())) <= set(outputs):
            raise RuntimeError(f"{self._function.__name__} must return each input that it marks as "
                               "dirty")
        dirty, constant = (_places_of(marks.get(mark, ()), outputs)
                           for mark in ("dirty", "constant"))
        return (_only_tensors(marks.get("backward", ())), _only_tensors(marks.get("jvp", ())),
                dirty, constant, self._materializes)

    def _run(self, rule: str, saved: Optionals, given: Iterable[Any], to: _Signature) -> Optionals:
        function = self._function
        is_called_vjp = rule == "backward" and _defines(function, "vjp")
        method = function.vjp if is_called_vjp else getattr(function, rule)
        earlier, self._saved = self._saved, _spread(saved, self._is_tensor[rule])
        try:
            return to.from_user(method(self, *given), f"{function.__name__}.{rule}")
        finally:
            self._saved = earlier

    def _backward(self, saved: Optionals, seeds: Optionals) -> Optionals:
        return self._run("backward", saved, self._outputs.to_user(seeds), self._inputs)

    def _jvp(self, saved: Optionals, tangents: Optionals) -> Optionals:
        return self._run("jvp", saved, self._inputs.to_user(tangents), self._outputs)


def _defines(function: type[Function], method: str) -> bool:
    return getattr(function, method) is not getattr(Function, method)


class _Invocation:
    """One call of a function, for the extension."""

    results: Tree

    def __init__(self, function: type[Function], args: tuple[Any, ...]) -> None:
        self.function = function
        self.takes_ctx = not _defines(function, "setup_context")
        self.arguments = Tree(args)
        self.inputs = _Signature(args)
        self.description = _husk.describe_custom(
            function.__name__, _husk.is_recording() and given_json(args, Tensor) or "",
            _defines(function, "backward") or _defines(function, "vjp"),
            _defines(function, "jvp"), _defines(function, "vmap"), function.generate_vmap_rule)
        self._early_context: FunctionCtx | None = None

    def new_context(self, needs: Sequence[int]) -> FunctionCtx:
        context, self._early_context = self._early_context or FunctionCtx(self), None
        context.needs_input_grad = self.inputs.to_user(list(map(bool, needs)), False)
        return context

    def forward(self, inputs: tuple[Tensor, ...]) -> list[Tensor]:
        args = self.arguments.holding(inputs)
        if self.takes_ctx:
            self._early_context = self.new_context([tensor.requires_grad for tensor in inputs])
            args = self._early_context, *args
        self.results = Tree(self.function.forward(*args))
        return self.results.tensors()

    def vmap(self, batch_size: int, randomness: int, in_dims: tuple[int, ...],
             inputs: tuple[Tensor, ...]) -> tuple[list[Tensor], list[int]]:
        dims: list[int | None] = [None] * len(self.arguments.leaves)
        for slot, dim in zip(self.arguments.slots, in_dims):
            dims[slot] = None if dim == UNMAPPED else dim
        returned = self.function.vmap(VmapInfo(batch_size, RANDOMNESS[randomness]),
                                      self.arguments.spec.unflatten(dims),
                                      *self.arguments.holding(inputs))
        if not isinstance(returned, tuple) or len(returned) != 2:
            raise RuntimeError(f"{self.function.__name__}.vmap must return (output, out_dims)")
        output, out_dims = returned
        self.results = Tree(output)
        try:
            return self.results.tensors(), dims_of_tensors("out_dims", out_dims, output,
                                                           self.results.leaves)
        except ValueError as error:
            raise RuntimeError(f"{self.function.__name__}.{error}") from None


def _with_defaults(forward: Callable[..., Any], args: tuple[Any, ...],
                   kwargs: dict[str, Any]) -> tuple[Any, ...]:
    if not kwargs and not getattr(forward, "__defaults__", None):
        return args
    from inspect import signature

    bound = signature(forward).bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.args


def _undefined(name: str) -> Any:
    def method(*args: Any) -> Any:
        raise mistaken("missing-rule",
                       NotImplementedError(f"this autograd.Function defines no {name}"))

    return staticmethod(method)


class Function:
    """Subclasses define static methods: forward, setup_context, backward, and jvp or vmap."""

    generate_vmap_rule = False
    forward = _undefined("forward")
    setup_context = _undefined("setup_context")
    backward = _undefined("backward")
    vjp = _undefined("vjp")
    jvp = _undefined("jvp")
    vmap = _undefined("vmap")

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        if _defines(cls, "setup_context"):
            args = _with_defaults(cls.forward, args, kwargs)
        elif kwargs:
            raise TypeError(f"{cls.__name__}.apply takes no keyword arguments")
        elif _husk.current_level():
            _husk.refuse("missing-rule", f"the custom function {cls.__name__} needs a "
                         f"setup_context under {_husk.dump()}. Take ctx out of forward, and save "
                         "tensors in setup_context(ctx, inputs, output)")
        invocation = _Invocation(cls, args)
        outputs = _husk.apply_custom(invocation.description, invocation,
                                     invocation.arguments.tensors())
        return invocation.results.holding(outputs)


class _Undifferentiable(Function):
    """Its results are the first of its inputs, and depend on all of them."""

    @staticmethod
    def forward(count: int, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tensors[:count]

    @staticmethod
    def setup_context(ctx: FunctionCtx, inputs: Any, output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: FunctionCtx, *gradients: Tensor) -> None:
        raise RuntimeError("a backward that is marked once_differentiable was differentiated")

    generate_vmap_rule = True


def once_differentiable(backward: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(backward)
    def guarded(ctx: FunctionCtx, *seeds: Any) -> Any:
        with no_grad():
            gradients = Tree(backward(ctx, *seeds))
        tensors = gradients.tensors()
        if _husk.is_grad_enabled() and not _husk.current_level():
            tensors = _Undifferentiable.apply(len(tensors), *tensors, *_only_tensors(seeds))
        return gradients.holding(tensors)

    return guarded


__getattr__ = no_attribute(__name__)
