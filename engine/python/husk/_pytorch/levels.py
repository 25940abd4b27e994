"""Watches the levels' pushes and pops, and the tensors that cross their edges."""
import json
import sys
import threading
from types import FrameType
from typing import Any

import _husk_pytorch as native
import torch
from torch._C._functorch import maybe_get_level
from torch._functorch import eager_transforms

from husk._naming import options_json, parameters_of
from husk._pytorch import returns
from husk._pytorch.errors import report
from husk._pytorch.higher_order import custom_name
from husk._pytorch.patching import Watch, address_of, addresses_in, leaves_of, patch
from husk._pytorch.transforms import call_around, frames_in_transforms, name_of, vmap

# PyTorch's functions that run the user's inside a level, with their variables for its arguments
# and for its result.
RUNNERS = {
    "_flat_vmap": ("flat_args", "batched_outputs"),
    "restore_vmap.<locals>.inner": ("args", "batched_outputs"),
    "grad_and_value_impl": ("args", "output"),
    "_vjp_with_argnums": ("primals", "primals_out"),
    "_jvp_with_argnums": ("primals", "result_duals"),
    "functionalize.<locals>.wrapped": ("args", "func_outputs"),
}

Label = dict[str, str]


def _runner_around(frame: FrameType) -> FrameType | None:
    return next((outer for outer in frames_in_transforms(frame)
                 if outer.f_code.co_qualname in RUNNERS), None)


def _input_labels(function: Any, args: Any, kwargs: Any) -> list[tuple[int, Label]]:
    names = parameters_of(function)
    roots = [(f"args[{i}]", names[i] if i < len(names) else None, arg)
             for i, arg in enumerate(args)]
    roots += [(f"kwargs[{key!r}]", key, arg) for key, arg in kwargs.items()]
    return [(address_of(tensor), {"path": path + rest} | ({"name": name + rest} if name else {}))
            for path, name, root in roots for rest, tensor in leaves_of(root)]


def _first_lane(runner: FrameType) -> int:
    chunks = runner.f_back
    caller = chunks and chunks.f_back and chunks.f_back.f_back
    if caller and caller.f_code.co_name == "compute_jacobian_stacked":
        return len(caller.f_locals["chunked_results"]) * int(caller.f_locals["chunk_size"] or 0)
    if not chunks or chunks.f_code.co_name != "_chunked_vmap" or not chunks.f_back:
        return 0
    return len(chunks.f_locals["chunks_output"]) * int(chunks.f_back.f_locals["chunk_size"])


class Level:
    """One that a runner has pushed. It lasts only as long as the runner's own variables do."""

    def __init__(self, number: int, runner: FrameType) -> None:
        self.number = number
        self.runner = runner
        self.kind = runner.f_code.co_qualname
        self.handled = sys.exception()
        self.call = call_around(runner)
        self.labels: list[tuple[int, Label]] = []  # of tensors that have yet to cross the edge
        self.names: dict[int, str] = {}  # of the wrappers of inputs
        self.outputs: list[torch.Tensor] = []

        variables = runner.f_locals
        self.function = variables["func"]
        self.is_users = bool(self.call and self.call.variables.get("func") is self.function)
        if self.call and self.is_users:
            given = self.call.variables
            self.labels = _input_labels(self.function, given.get("args", given.get("primals")),
                                        given.get("kwargs", {}))
        self.inputs = addresses_in(variables[RUNNERS[self.kind][0]])
        self.code = returns.code_of(getattr(self.call, "function", self.function))
        if self.code:
            returns.follow(self.code)

    def tell_push(self) -> None:
        if call := self.call:
            native.pushed(call.api, options_json(call.variables), name_of(call.function),
                          _first_lane(self.runner), call.built_at, self.inputs)
        else:
            # A generated vmap rule is running one of a custom function's methods.
            outer = self.runner.f_back.f_locals if self.runner.f_back else {}
            native.pushed(None, None, custom_name(outer.get("autograd_function", self.function)), 0,
                          None, self.inputs)

    def take_label(self, address: int) -> Label:
        for index, (labelled, _) in enumerate(self.labels):
            if labelled == address:
                return self.labels.pop(index)[1]
        return {}

    @property
    def result(self) -> Any:
        return self.runner.f_locals.get(RUNNERS[self.kind][1])

    def output_label(self, tensor: torch.Tensor) -> Label:
        address = address_of(tensor)
        if label := self.take_label(address):
            return label
        paths = [path for path, leaf in leaves_of(self.result) if leaf is tensor]
        if not paths or not self.is_users:
            return {}
        if self.kind in ("grad_and_value_impl", "_vjp_with_argnums"):
            return {"path": ".output" + paths[0], "name": "output" + paths[0]}
        return {"path": paths[0]}

    def has_returned(self, error: BaseException | None) -> bool:
        """Whether the user's function has, though the transform may have refused its result."""
        if self.kind != "grad_and_value_impl" or self.result is not None:
            return RUNNERS[self.kind][1] in self.runner.f_locals
        return not (error and error.__traceback__ and _passed_through(error, self.runner))

    def tell_pop(self) -> None:
        error = sys.exception() if sys.exception() is not self.handled else None
        if error:
            report(error)
        position = returns.latest_of(self.code) if self.code else None
        native.popping(self.has_returned(error), position, addresses_in(self.outputs))


def _passed_through(error: BaseException, runner: FrameType) -> bool:
    """Whether `error` came out of something that `runner` called."""
    entry = error.__traceback__
    while entry and entry.tb_frame is not runner:
        entry = entry.tb_next
    return bool(entry and entry.tb_next)


class _Stack(threading.local):
    def __init__(self) -> None:
        self.levels: list[Level] = []


_stack = _Stack()


def _level_at_edge() -> Level | None:
    """The top level, if it is its own runner that is calling."""
    top = _stack.levels[-1] if _stack.levels else None
    return top if top and top.runner is _runner_around(sys._getframe()) else None


def _json(label: Label) -> str | None:
    return json.dumps(label, separators=(",", ":")) if label else None


def label_of_dual(address: int) -> str | None:
    return _json(_stack.levels[-1].take_label(address)) if _stack.levels else None


# ---- Watchers ----

def _push(*_: Any) -> Watch:
    number = yield
    if runner := _runner_around(sys._getframe()):
        _stack.levels.append(Level(number, runner))
        _stack.levels[-1].tell_push()
    else:
        native.pushed(None, None, None, 0, None, [])


def _pop() -> Watch:
    if level := _level_at_edge():
        _stack.levels.pop()
        if native.is_watching():
            level.tell_pop()
    yield


def _wrap(tensor: torch.Tensor, *_: Any) -> Watch:
    wrapper = yield
    level = _level_at_edge()
    if not level:
        return
    # jvp wraps all arguments once more, and drops those that it has made dual.
    if level.kind == "_jvp_with_argnums" and any(
            tensor is primal for primal in level.runner.f_locals["flat_primals"]):
        return
    label = level.take_label(address_of(tensor))
    level.names[address_of(wrapper)] = label.get("name") or label.get("path") or "an input"
    native.cross_edge("wrap", address_of(wrapper), _json(label))


def _unwrap(tensor: torch.Tensor, *_: Any) -> Watch:
    level = _level_at_edge()
    # jvp's outputs have left by `_unpack_dual`, which the observer sees.
    if level and maybe_get_level(tensor) == level.number and not (
            level.kind == "_jvp_with_argnums" and "primals_out" in level.runner.f_locals):
        native.cross_edge("unwrap", address_of(tensor), _json(level.output_label(tensor)))
    result = yield
    if level:
        level.outputs.append(result)


def _peek(tensor: torch.Tensor) -> Watch:
    native.cross_edge("debug_unwrap", address_of(tensor), None)
    yield


def _differentiate(outputs: Any, inputs: Any, cotangents: Any = None, **_: Any) -> Watch:
    """grad's own backward pass, or a call of the function that vjp returned."""
    level = _level_at_edge() if cotangents is None else None
    tag = object()
    if not level:
        call = call_around(sys._getframe())
        action = "internal" if call and call.api == "jacrev" else None
        native.begin(tag, "call", "pullback", action, None, addresses_in(cotangents))
    gradients: tuple[torch.Tensor, ...] = ()
    try:
        gradients = yield
    except BaseException as error:
        report(error)
    native.end(tag, addresses_in(gradients))

    paths = [path for path, _ in leaves_of(level.runner.f_locals["diff_args"])] if level else []
    for index, (given, gradient) in enumerate(zip(inputs, gradients)):
        native.link_gradient(address_of(given), address_of(gradient))
        if level and level.call and len(paths) == len(inputs):
            is_bare = level.call.api == "grad" and not level.call.variables.get("has_aux")
            name = level.names.get(address_of(given))
            level.labels.append((address_of(gradient), {
                "path": ("" if is_bare else "[0]") + paths[index], "name": f"gradient of {name}"}))


def install() -> None:
    for kind in "vmap", "grad", "jvp", "func":
        module = vmap if kind == "vmap" else eager_transforms
        patch(module, f"_{kind}_increment_nesting", _push, paired=True)
        patch(module, f"_{kind}_decrement_nesting", _pop, always=True, paired=True)
    patch(vmap, "_add_batch_dim", _wrap)
    patch(vmap, "_remove_batch_dim", _unwrap)
    patch(eager_transforms, "_wrap_for_grad", _wrap)
    patch(eager_transforms, "_unwrap_for_grad", _unwrap)
    patch(eager_transforms, "_wrap_functional_tensor", _wrap)
    patch(eager_transforms, "_unwrap_functional_tensor", _unwrap)
    patch(eager_transforms, "get_unwrapped", _peek)
    patch(eager_transforms, "_autograd_grad", _differentiate)
