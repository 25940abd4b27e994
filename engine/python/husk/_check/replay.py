"""Runs a custom function's methods by hand, on copies of plain arguments."""
import inspect
import sys
from collections.abc import Callable, Sequence
from types import CodeType, FrameType
from typing import Any

import torch
from torch import Tensor

from husk._check.samples import Arguments, map_tensors, tensors_in
from husk._check.state import State
from husk._check.verdict import CannotTell, Verdict
from husk._naming import parameters_of
from husk._places import is_library


def defines(function: Any, method: str) -> bool:
    return getattr(function, method) is not getattr(torch.autograd.Function, method)


def method_of(function: Any, rule: str) -> Any:
    return getattr(function, "vjp" if rule == "backward" and defines(function, "vjp") else rule)


def code_of(method: Any) -> CodeType | None:
    return getattr(inspect.unwrap(getattr(method, "__func__", method)), "__code__", None)


def users_code(function: Any, rule: str) -> CodeType | None:
    """None for a library's rule, which has no line in a trace."""
    code = code_of(method_of(function, rule))
    return code if code and not is_library(code.co_filename) else None


def as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def is_inexact(value: Any) -> bool:
    return isinstance(value, Tensor) and bool(value.is_floating_point() or value.is_complex())


def widened(tensor: Tensor, real: torch.dtype = torch.float64) -> Tensor:
    if not is_inexact(tensor) or torch.finfo(tensor.dtype).eps <= torch.finfo(real).eps:
        return tensor
    return tensor.to(torch.promote_types(real, torch.complex64) if tensor.is_complex() else real)


def _are_close(first: Any, second: Any, tolerance: float) -> bool:
    def is_close(a: Tensor, b: Tensor) -> bool:
        if a.shape != b.shape or not is_inexact(a) or not a.numel():
            return a.shape == b.shape and bool(a.eq(b).all())
        a, b = (torch.where(tensor.isfinite(), widened(tensor.detach()), 0) for tensor in (a, b))
        return bool((a - b).abs().max() <= tolerance * a.abs().max())

    return all(is_close(a, b) for a, b in zip(tensors_in(first), tensors_in(second), strict=True))


class Context:
    """Stands in for a ctx, so that a rule runs with no transform and no tape around it."""

    saved_tensors: tuple[Any, ...] = ()

    def __init__(self, needs: Sequence[bool]) -> None:
        self.needs_input_grad = tuple(needs)
        self._saved_for: dict[str, tuple[Any, ...]] = {}
        self._constants: tuple[Tensor, ...] = ()

    def save_for_backward(self, *tensors: Any) -> None:
        self._saved_for["backward"] = tensors

    def save_for_forward(self, *tensors: Any) -> None:
        self._saved_for["jvp"] = tensors

    def mark_non_differentiable(self, *outputs: Tensor) -> None:
        self._constants = outputs

    def mark_dirty(self, *inputs: Tensor) -> None:
        """Every run has its own copies."""

    def set_materialize_grads(self, value: bool) -> None:
        """A rule gets None wherever it did in the program."""


class Replay:
    """One rule of one function. Each run ends by putting `state` back."""

    def __init__(self, function: Any, rule: str, needs: Sequence[bool], state: State) -> None:
        self.function = function
        self.rule = rule
        self.state = state
        self._needs = needs
        self._takes_ctx = not defines(function, "setup_context")
        self._code = code_of(method_of(function, rule))
        self.returned_at = 0  # the instruction, in the last run of the rule

    def name_of(self, place: int) -> str:
        names = parameters_of(self.function.forward)[self._takes_ctx:]
        return names[place] if place < len(names) else f"argument {place}"

    def _forward(self, args: Arguments) -> tuple[Context, Any]:
        args = map_tensors(lambda tensor: tensor.detach().clone(), args)
        context = Context(self._needs or [False] * len(args))
        for arg, is_needed in zip(args, self._needs):
            if is_needed:
                arg.requires_grad_()
        if self._takes_ctx:
            return context, self.function.forward(context, *args)
        output = self.function.forward(*args)
        self.function.setup_context(context, args, output)
        return context, output

    def forward(self, args: Arguments) -> Any:
        output = map_tensors(lambda tensor: tensor.detach().clone(), self._forward(args)[1])
        self.state.restore()
        return output

    def differentiable_outputs(self, args: Arguments) -> dict[int, Tensor]:
        context, output = self._forward(args)
        self.state.restore()
        return {place: value for place, value in enumerate(as_tuple(output))
                if is_inexact(value) and not any(value is marked for marked in context._constants)}

    def run_rule(self, *args: Any) -> Any:
        def watch_return(frame: FrameType, event: str, value: object) -> None:
            if event == "return" and frame.f_code is self._code:
                self.returned_at = frame.f_lasti

        is_free = sys.getprofile() is None
        if is_free:
            sys.setprofile(watch_return)
        try:
            result = method_of(self.function, self.rule)(*args)
        finally:
            if is_free:
                sys.setprofile(None)
        if self.state.has_drawn():
            raise CannotTell("it draws random numbers")
        result = map_tensors(lambda tensor: tensor.detach().clone(), result)
        self.state.restore()
        return result

    def differentiate(self, args: Arguments, seeds: Callable[[Arguments], list[Any]]) -> Arguments:
        """Runs backward or jvp. `seeds` makes its arguments from forward's results."""
        context, output = self._forward(args)
        context.saved_tensors = context._saved_for.get(self.rule, ())
        return as_tuple(self.run_rule(context, *seeds(as_tuple(output))))

    def require_repeatable(self, args: Arguments) -> None:
        first = map_tensors(lambda tensor: tensor.detach().clone(), self._forward(args)[1])
        if self.state.has_drawn():
            raise CannotTell("forward draws random numbers")
        if not _are_close(first, self.forward(args), 1e-6):
            raise CannotTell("forward gives another result each time")

    def in_best_precision(self, args: Arguments, like: Arguments,
                          check: Callable[[Arguments], Verdict]) -> Verdict:
        """Runs `check` on `args` in float64, if forward then computes the same from `like`."""
        self.require_repeatable(like)
        for real in torch.float64, torch.float32:
            wide, wide_like = (map_tensors(lambda tensor: widened(tensor, real), tree)
                               for tree in (args, like))
            if all(a is b for a, b in zip(tensors_in(wide), tensors_in(args))):
                break
            try:
                if _are_close(self.forward(wide_like), self.forward(like), 0.05):
                    return check(wide)
            except CannotTell:
                raise
            except Exception:
                self.state.restore()  # the methods take only the program's dtypes
        return check(args)
