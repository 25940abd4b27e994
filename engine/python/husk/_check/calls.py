"""Follows the program's calls of custom functions, to learn which rules it uses and on what."""
import threading
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any
from weakref import WeakSet

import torch
from torch import Tensor
from torch._C import _functorch

from husk._check.batching import check_batching
from husk._check.derivatives import Outer, Use, check_derivative
from husk._check.ledger import Ledger
from husk._check.recorder import Recorder, Watch
from husk._check.replay import defines, users_code
from husk._check.samples import (Arguments, Sample, core_of, levels_of, rings_of, take_samples,
                                 tensors_in)

_PLAIN = 0  # the level of plain autograd
_RULES = "backward", "jvp", "vmap"


def _levels(tensors: Iterable[Tensor], keeps: Callable[[Tensor], bool]) -> set[int]:
    """Of the live grad and jvp wrappers, and the plain tensors, that `keeps` accepts."""
    found = set()
    for ring in (ring for tensor in tensors for ring in rings_of(tensor) if keeps(ring)):
        if not _functorch.is_functorch_wrapped_tensor(ring):
            found.add(_PLAIN)
        elif _functorch.is_gradtrackingtensor(ring) and _functorch.maybe_get_level(ring) > 0:
            found.add(_functorch.maybe_get_level(ring))
    return found


def _taping(value: Any) -> set[int]:
    return _levels(tensors_in(value), lambda ring: ring.requires_grad)


def _signature(args: Arguments) -> Hashable:
    def of(arg: Any) -> Hashable:
        if isinstance(arg, Tensor):
            return arg.dtype, *((tuple(ring.shape), ring.requires_grad) for ring in rings_of(arg))
        return arg if type(arg) in (bool, int, float, str) else type(arg)

    return tuple(map(of, args))


def _without_class(watcher: Callable[..., Watch], _: type, /, *args: Any, **kwargs: Any) -> Watch:
    return watcher(*args, **kwargs)


class _Call:
    """One `apply`. It has samples only if it may be checked."""

    def __init__(self, function: Any, ledger: Ledger) -> None:
        self.function = function
        self.ledger = ledger
        self.is_due = False
        self.samples: list[Sample] = []
        self.taping: list[set[int]] = []  # for each argument, the levels that record it
        self.pushing: list[set[int]] = []  # and the jvp levels that wrap it
        self.has_pushed = False  # a jvp rule has run
        self.is_in_vmap_rule = False


class _Level:
    """What one ctx is kept for."""

    def __init__(self, call: _Call, number: int) -> None:
        self.call = call
        self.number = number
        self.is_in_rule = False
        self.checked: set[Use] = set()

    def outer(self, seeds: Arguments) -> Outer | None:
        """The transform around this level that differentiates its rule."""
        def places(levels: list[set[int]]) -> tuple[int, ...]:
            return tuple(place for place, own in enumerate(levels) if own & outside)

        outside = set(range(_PLAIN + 1, self.number))
        if places(self.call.taping) or _taping(seeds) & outside:
            return Outer("vjp", places(self.call.taping))
        if self.call.has_pushed and places(self.call.pushing):
            return Outer("jvp", places(self.call.pushing))
        return None


class _Running(threading.local):
    def __init__(self) -> None:
        self.calls: list[_Call] = []


class Watcher:
    def __init__(self, recorder: Recorder, recordings: list[object]) -> None:
        self._recorder = recorder
        self._recordings = recordings
        self._ledger: tuple[object, Ledger] | None = None
        self._running = _Running()
        self._watched: WeakSet[Any] = WeakSet()

    def call(self, function: Any, args: Arguments) -> Watch:
        if not self._recordings or not any(users_code(function, rule) for rule in _RULES):
            yield
            return
        if not self._ledger or self._ledger[0] is not self._recordings[-1]:
            self._ledger = self._recordings[-1], Ledger(self._recorder)
        self._watch_methods(function)
        call = _Call(function, self._ledger[1])
        levels = {kind: levels_of(kind) for kind in ("Vmap", "Jvp")}
        modes = torch.is_grad_enabled(), len(levels["Jvp"])

        def prepare() -> None:
            call.is_due = call.ledger.is_due(function, (modes, _signature(args)))
            call.taping = [_taping(arg) if isinstance(arg, Tensor) else set() for arg in args]
            # The program may never differentiate the calls that were due.
            if call.is_due or (any(call.taping) and call.ledger.awaits_derivative(function)):
                call.pushing = [_levels(tensors_in(arg), lambda _: True) & set(levels["Jvp"])
                                for arg in args]
                call.samples = take_samples(args, levels["Vmap"])

        self._attempt(prepare)
        self._running.calls.append(call)
        try:
            yield
        finally:
            self._running.calls.pop()

    def _attempt(self, action: Callable[[], Any]) -> Any:
        """None if it fails, as on tensors without values. That call then goes unchecked."""
        try:
            return self._recorder.aside(action)
        except Exception:
            return None

    def _watch_methods(self, function: Any) -> None:
        """Wraps each method in the class that defines it."""
        watchers: dict[str, Callable[..., Watch]] = {
            "setup_context" if defines(function, "setup_context") else "forward": self._set_up,
            "backward": partial(self._differentiate, "backward"),
            "vjp": partial(self._differentiate, "backward"),
            "jvp": partial(self._differentiate, "jvp"),
            "vmap": self._batch,
        }
        for name, watcher in watchers.items():
            owner = next(base for base in function.__mro__ if name in vars(base))
            member = vars(owner)[name]
            method = getattr(member, "__func__", member)
            if not defines(function, name) or not callable(method) or method in self._watched:
                continue
            if isinstance(member, classmethod):
                watcher = partial(_without_class, watcher)
            hook = self._recorder.watched(method, watcher)
            self._watched.add(hook)
            setattr(owner, name, (classmethod if isinstance(member, classmethod)
                                  else staticmethod)(hook))

    def _set_up(self, ctx: Any = None, /, *args: Any, **_: Any) -> Watch:
        call = self._running.calls[-1] if self._running.calls else None
        if call and call.samples and hasattr(ctx, "needs_input_grad"):
            levels = self._attempt(lambda: _levels(tensors_in(args), lambda _: True))
            ctx._husk_level = _Level(call, max(levels or [_PLAIN]))
        yield

    def _batch(self, info: Any = None, in_dims: Any = None, /, *args: Any, **_: Any) -> Watch:
        call = self._running.calls[-1] if self._running.calls else None
        if not call or call.is_in_vmap_rule:
            yield
            return
        function, ledger, levels = call.function, call.ledger, levels_of("Vmap")

        def sample() -> list[Sample]:
            if not ledger.is_due(function, (repr(in_dims), _signature(args))):
                return []
            (first,) = take_samples(args, levels, count=1)
            return [first._replace(lane=[0] * len(levels))]

        samples = self._attempt(sample)
        call.is_in_vmap_rule = True
        try:
            yield
        finally:
            call.is_in_vmap_rule = False
        if samples:
            ledger.run(function, "vmap", 1, samples,
                       partial(check_batching, info=info, in_dims=in_dims))

    def _differentiate(self, rule: str, ctx: Any = None, /, *seeds: Any, **_: Any) -> Watch:
        level: _Level | None = getattr(ctx, "_husk_level", None) if self._recordings else None
        if not level or level.is_in_rule or not (
                level.call.is_due or level.call.ledger.awaits_derivative(level.call.function)):
            yield
        else:
            yield from self._check_use(level, rule, tuple(ctx.needs_input_grad), seeds)
        if rule == "jvp":
            for call in self._running.calls:
                call.has_pushed = True

    def _check_use(self, level: _Level, rule: str, needs: tuple[bool, ...],
                   seeds: Arguments) -> Watch:
        call = level.call
        mode = "jvp" if rule == "jvp" else "autograd" if level.number == _PLAIN else "vjp"
        builds_graph = mode == "autograd" and torch.is_grad_enabled()
        use, outer = self._attempt(lambda: (Use(mode, needs, tuple(
            bool(core_of(seed).detach().ne(0).any()) if isinstance(seed, Tensor) else None
            for seed in seeds)), level.outer(seeds))) or (None, None)
        level.is_in_rule = True
        try:
            results = yield
        finally:
            level.is_in_rule = False
        if not use or use in level.checked:
            return
        level.checked.add(use)

        def check(outer: Outer | None) -> None:
            call.ledger.run(call.function, rule, 2 if outer else 1, call.samples,
                            partial(check_derivative, use=use, outer=outer), needs)

        check(None)
        if outer:
            check(outer)
            return
        by_autograd = partial(check, Outer("autograd", tuple(
            place for place, levels in enumerate(call.taping) if _PLAIN in levels)))
        # No gradient will pass through a result that create_graph has failed to give a graph.
        if not self._once_differentiated(results, by_autograd) and builds_graph:
            by_autograd()

    def _once_differentiated(self, results: Any, action: Callable[[], None]) -> bool:
        """Runs `action` when plain autograd first passes through `results`; False if it cannot."""
        pending = [action]

        def passed(gradient: Tensor) -> Watch:
            yield
            if pending and self._recordings:
                pending.pop()()

        hook = self._recorder.watched(lambda gradient: None, passed)
        return bool(self._attempt(lambda: [
            core.register_hook(hook) for core in map(core_of, tensors_in(results))
            if core.requires_grad]))
