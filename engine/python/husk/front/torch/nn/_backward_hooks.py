"""Shows hooks the gradients that enter and leave one call of a module."""
from __future__ import annotations

from collections.abc import Callable
from typing import Any

import _husk
from _husk import Tensor

from torch.autograd import Function

Values = tuple[Any, ...]


class _Relay(Function):
    """The identity. Its gradients pass through a function, all at once."""

    @staticmethod
    def forward(ctx: Any, relay: Callable[[Values], Values], *tensors: Any) -> Any:
        ctx.relay = relay
        return tuple(tensor.view_as(tensor) for tensor in tensors)

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        return None, *ctx.relay(gradients)


def _watched(values: Values, see: Callable[[Values], Values]) -> Values:
    """`see` gets a gradient or None for each of `values`, and returns those to go on with."""
    places = [i for i, value in enumerate(values)
              if isinstance(value, Tensor) and value.requires_grad]

    def spread(items: Values, others: Values) -> Values:
        found = dict(zip(places, items))
        return tuple(found.get(i, other) for i, other in enumerate(others))

    def relay(gradients: Values) -> Values:
        seen = see(spread(gradients, (None,) * len(values)))
        return tuple(seen[i] for i in places)

    if not places or not _husk.is_grad_enabled():
        return values
    return spread(_Relay.apply(relay, *(values[i] for i in places)), values)


class BackwardHooks:
    def __init__(self, module: Any, hooks: list[Callable[..., Any]]) -> None:
        self._module, self._hooks = module, hooks
        self._of_outputs: Values | None = None

    def watch_inputs(self, args: Values) -> Values:
        watched = _watched(args, self._see_inputs)
        self._n_inputs, self._inputs_are_constant = len(args), watched is args
        return watched

    def watch_outputs(self, output: Any) -> Any:
        if not isinstance(output, tuple):
            return _watched((output,), self._see_outputs)[0]
        watched = _watched(output, self._see_outputs)
        return type(output)(*watched) if hasattr(output, "_fields") else watched

    def _see_outputs(self, gradients: Values) -> Values:
        self._of_outputs = gradients
        if self._inputs_are_constant:
            self._see_inputs((None,) * self._n_inputs)
        return gradients

    def _see_inputs(self, gradients: Values) -> Values:
        of_outputs, self._of_outputs = self._of_outputs, None
        for hook in self._hooks if of_outputs else ():
            changed = hook(self._module, gradients, of_outputs)
            if changed is not None and len(changed) != len(gradients):
                raise RuntimeError(f"a backward hook returned {len(changed)} gradients for "
                                   f"{len(gradients)} inputs")
            gradients = gradients if changed is None else changed
        return gradients
