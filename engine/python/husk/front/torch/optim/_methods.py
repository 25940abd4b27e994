"""The update rules."""
from __future__ import annotations

from collections.abc import Iterable
from math import sqrt
from types import SimpleNamespace
from typing import Any

import torch
from torch._grad_mode import enable_grad, no_grad
from torch._missing import lacks
from torch.optim.optimizer import Optimizer

# Choices among PyTorch's implementations, which give the same numbers.
_HINTS = {"foreach", "fused", "capturable"}


class _Method(Optimizer):
    def __init__(self, params: Iterable[Any], hints: dict[str, Any], **options: Any) -> None:
        if hints.pop("differentiable", False):
            raise NotImplementedError(lacks("differentiable optimisers"))
        if unknown := hints.keys() - _HINTS:
            raise TypeError(f"{type(self).__name__} has no option {', '.join(sorted(unknown))}")
        for name in "lr", "eps", "momentum", "weight_decay", "alpha":
            if not options.get(name, 0) >= 0:
                raise ValueError(f"{name} must not be negative, and is {options[name]}")
        super().__init__(params, options)

    def _update(self, parameter: Any, gradient: Any, state: dict[str, Any], options: Any) -> None:
        raise NotImplementedError

    def _state_names(self, options: Any) -> list[str]:
        """The tensors of a parameter's state that start as zeros."""
        return []

    def _start_state(self, parameter: Any, options: Any) -> None:
        state = self.state[parameter]
        for name in self._state_names(options):
            if name not in state:
                state[name] = torch.tensor(0.0) if name == "step" else torch.zeros_like(parameter)

    @no_grad()
    def step(self, closure: Any = None) -> Any:
        with enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            options = SimpleNamespace(**group | {"lr": float(group["lr"])})
            reached = [parameter for parameter in group["params"] if parameter.grad is not None]
            # All states come before any update, as in PyTorch, so that the two traces align.
            for parameter in reached:
                self._start_state(parameter, options)
            for parameter in reached:
                gradient = -parameter.grad if options.maximize else parameter.grad
                if options.weight_decay and group.get("decoupled_weight_decay"):
                    parameter.mul_(1 - options.lr * options.weight_decay)
                elif options.weight_decay:
                    gradient = gradient.add(parameter, alpha=options.weight_decay)
                self._update(parameter, gradient, self.state[parameter], options)
        return loss


def _count_step(state: dict[str, Any]) -> Any:
    return state["step"].add_(1).item()


def _average_square(mean: Any, gradient: Any, decay: float) -> Any:
    return mean.mul_(decay).addcmul_(gradient, gradient, value=1 - decay)


class SGD(_Method):
    def __init__(self, params: Iterable[Any], lr: float = 1e-3, momentum: float = 0,
                 dampening: float = 0, weight_decay: float = 0, nesterov: bool = False, *,
                 maximize: bool = False, **hints: Any) -> None:
        if nesterov and (momentum <= 0 or dampening != 0):
            raise ValueError("nesterov needs momentum, and no dampening")
        super().__init__(params, hints, lr=lr, momentum=momentum, dampening=dampening,
                         weight_decay=weight_decay, nesterov=nesterov, maximize=maximize)

    def _update(self, parameter: Any, gradient: Any, state: dict[str, Any], options: Any) -> None:
        if options.momentum:
            velocity = state.get("momentum_buffer")
            if velocity is None:
                velocity = state["momentum_buffer"] = gradient.clone()
            else:
                velocity.mul_(options.momentum).add_(gradient, alpha=1 - options.dampening)
            gradient = (gradient.add(velocity, alpha=options.momentum) if options.nesterov
                        else velocity)
        parameter.add_(gradient, alpha=-options.lr)


class Adam(_Method):
    def __init__(self, params: Iterable[Any], lr: float = 1e-3,
                 betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8,
                 weight_decay: float = 0, amsgrad: bool = False, *, maximize: bool = False,
                 decoupled_weight_decay: bool = False, **hints: Any) -> None:
        if not all(0 <= beta < 1 for beta in betas):
            raise ValueError(f"betas must be at least 0 and below 1, not {betas}")
        super().__init__(params, hints, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay,
                         amsgrad=amsgrad, maximize=maximize,
                         decoupled_weight_decay=decoupled_weight_decay)

    def _state_names(self, options: Any) -> list[str]:
        return ["step", "exp_avg", "exp_avg_sq"] + (["max_exp_avg_sq"] if options.amsgrad else [])

    def _update(self, parameter: Any, gradient: Any, state: dict[str, Any], options: Any) -> None:
        step, (first, second) = _count_step(state), options.betas
        mean = state["exp_avg"].lerp_(gradient, 1 - first)
        square = _average_square(state["exp_avg_sq"], gradient, second)
        if options.amsgrad:
            square = state["max_exp_avg_sq"].clamp_min_(square)
        scale = square.sqrt() / sqrt(1 - second ** step) + options.eps
        parameter.addcdiv_(mean, scale, value=-options.lr / (1 - first ** step))


class AdamW(Adam):
    def __init__(self, params: Iterable[Any], lr: float = 1e-3,
                 betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8,
                 weight_decay: float = 1e-2, amsgrad: bool = False, **others: Any) -> None:
        super().__init__(params, lr, betas, eps, weight_decay, amsgrad,
                         decoupled_weight_decay=True, **others)


class RMSprop(_Method):
    def __init__(self, params: Iterable[Any], lr: float = 1e-2, alpha: float = 0.99,
                 eps: float = 1e-8, weight_decay: float = 0, momentum: float = 0,
                 centered: bool = False, *, maximize: bool = False, **hints: Any) -> None:
        super().__init__(params, hints, lr=lr, alpha=alpha, eps=eps, weight_decay=weight_decay,
                         momentum=momentum, centered=centered, maximize=maximize)

    def _state_names(self, options: Any) -> list[str]:
        return (["step", "square_avg"] + (["momentum_buffer"] if options.momentum else []) +
                (["grad_avg"] if options.centered else []))

    def _update(self, parameter: Any, gradient: Any, state: dict[str, Any], options: Any) -> None:
        _count_step(state)
        square = _average_square(state["square_avg"], gradient, options.alpha)
        if options.centered:
            mean = state["grad_avg"].lerp_(gradient, 1 - options.alpha)
            square = square - mean * mean
        step = gradient / (square.sqrt() + options.eps)
        if options.momentum:
            step = state["momentum_buffer"].mul_(options.momentum).add_(step)
        parameter.add_(step, alpha=-options.lr)
