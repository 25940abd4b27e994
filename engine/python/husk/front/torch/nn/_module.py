"""Module: a tree of parameters, buffers and other modules, which can be called."""
from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from itertools import count
from typing import Any, NamedTuple, Self

import _husk
from _husk import Tensor

import torch
from torch._grad_mode import no_grad
from torch._missing import lacks
from torch.nn._backward_hooks import BackwardHooks
from torch.nn.parameter import Buffer, Parameter

Hook = Callable[..., Any]
_REGISTRIES = ("_parameters", "_buffers", "_modules")

# While a recording runs a module: the path to each module inside the outermost, by id.
_paths: ContextVar[dict[int, str] | None] = ContextVar("paths", default=None)


class RemovableHandle:
    _ids = count()

    def __init__(self, hooks: OrderedDict[int, Any], entry: Any, prepend: bool = False) -> None:
        self.id = next(self._ids)
        self._hooks = hooks
        hooks[self.id] = entry
        hooks.move_to_end(self.id, last=not prepend)

    def remove(self) -> None:
        self._hooks.pop(self.id, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not any(self):
            return "<All keys matched successfully>"
        return f"_IncompatibleKeys(missing_keys={self[0]}, unexpected_keys={self[1]})"


def _dotted(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


class Module:
    training: bool
    _parameters: dict[str, Any]
    _buffers: dict[str, Any]
    _modules: dict[str, Any]
    _non_persistent_buffers_set: set[str]
    _forward_pre_hooks: OrderedDict[int, tuple[Hook, bool]]  # each with whether it takes kwargs
    _forward_hooks: OrderedDict[int, tuple[Hook, bool]]
    _backward_hooks: OrderedDict[int, Hook]

    def __init__(self) -> None:
        vars(self).update(training=True, _parameters={}, _buffers={}, _modules={},
                          _non_persistent_buffers_set=set(), _forward_pre_hooks=OrderedDict(),
                          _forward_hooks=OrderedDict(), _backward_hooks=OrderedDict())

    # ---- Calling ----

    def _forward_is_missing(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"the module {type(self).__name__} has no method forward")

    forward: Callable[..., Any] = _forward_is_missing

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        for hook, with_kwargs in tuple(self._forward_pre_hooks.values()):
            if with_kwargs:
                args, kwargs = hook(self, args, kwargs) or (args, kwargs)
            elif (changed := hook(self, args)) is not None:
                args = changed if isinstance(changed, tuple) else (changed,)
        backward = None
        if self._backward_hooks:
            backward = BackwardHooks(self, list(self._backward_hooks.values()))
            args = backward.watch_inputs(args)
        if _husk.is_recording():
            output = self._forward_recorded(args, kwargs)
        else:
            output = self.forward(*args, **kwargs)
        for hook, with_kwargs in tuple(self._forward_hooks.values()):
            changed = hook(self, args, kwargs, output) if with_kwargs else hook(self, args, output)
            output = output if changed is None else changed
        return backward.watch_outputs(output) if backward else output

    def _forward_recorded(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        paths = _paths.get()
        if paths is None or id(self) not in paths:
            paths = {id(module): path for path, module in self.named_modules()} | (paths or {})
        path, kind = paths[id(self)], type(self).__name__
        earlier = _paths.set(paths)
        try:
            return _husk.call_module(f"{path} ({kind})" if path else kind, self.forward, args,
                                     kwargs)
        finally:
            _paths.reset(earlier)

    def register_forward_pre_hook(self, hook: Hook, *, prepend: bool = False,
                                  with_kwargs: bool = False) -> RemovableHandle:
        return RemovableHandle(self._forward_pre_hooks, (hook, with_kwargs), prepend)

    def register_forward_hook(self, hook: Hook, *, prepend: bool = False,
                              with_kwargs: bool = False) -> RemovableHandle:
        return RemovableHandle(self._forward_hooks, (hook, with_kwargs), prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        return RemovableHandle(self._backward_hooks, hook, prepend)

    # ---- Members ----

    def _register(self, registry: str, name: str, value: Any, kind: Any) -> None:
        if registry not in vars(self):
            raise AttributeError(f"call super().__init__() before assigning '{name}'")
        if not isinstance(name, str) or not (value is None or isinstance(value, kind)):
            raise TypeError(f"{name!r} must be the name of a {kind.__name__} or of None, not of "
                            f"a {type(value).__name__}")
        if not name or "." in name:
            raise KeyError(f"the name {name!r} is empty or has a dot")
        if name not in vars(self)[registry] and hasattr(self, name):
            raise KeyError(f"{type(self).__name__} already has an attribute '{name}'")
        vars(self)[registry][name] = value

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        self._register("_parameters", name, param, Parameter)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        self._register("_buffers", name, tensor, Tensor)
        transient = self._non_persistent_buffers_set
        (transient.discard if persistent else transient.add)(name)

    def add_module(self, name: str, module: Module | None) -> None:
        self._register("_modules", name, module, Module)

    register_module = add_module

    def __getattr__(self, name: str) -> Any:
        own = self.__dict__
        for registry in _REGISTRIES:
            if name in own.get(registry, ()):
                return own[registry][name]
        if name.startswith("register_") or name in ("cuda", "half", "bfloat16", "compile"):
            raise AttributeError(lacks(f"Module.{name}"))
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def _forget(self, name: str, but: str = "") -> bool:
        """Returns whether a registry other than `but` had the name."""
        holders = [vars(self)[registry] for registry in _REGISTRIES
                   if registry != but and name in vars(self).get(registry, ())]
        for holder in holders:
            del holder[name]
        return bool(holders)

    def __setattr__(self, name: str, value: Any) -> None:
        own = vars(self)
        for registry, kind in ("_parameters", Parameter), ("_modules", Module):
            if isinstance(value, kind):
                own.pop(name, None)
                self._forget(name, but=registry)
            if isinstance(value, kind) or name in own.get(registry, ()):
                return self._register(registry, name, value, kind)
        if isinstance(value, Buffer):
            own.pop(name, None)
            self.register_buffer(name, value, value.persistent)
        elif name in own.get("_buffers", ()):
            self._register("_buffers", name, value, Tensor)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        if not self._forget(name):
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        members = (name for registry in _REGISTRIES for name in vars(self)[registry])
        return [name for name in (*super().__dir__(), *members) if not name[0].isdigit()]

    def get_submodule(self, target: str) -> Module:
        module = self
        for name in target.split(".") if target else ():
            module = getattr(module, name)
            if not isinstance(module, Module):
                raise AttributeError(f"'{name}' in '{target}' is not a module")
        return module

    def _get_member(self, registry: str, target: str) -> Any:
        path, _, name = target.rpartition(".")
        members = vars(self.get_submodule(path))[registry]
        if name not in members:
            raise AttributeError(f"'{target}' is not among the {registry[1:]}")
        return members[name]

    def get_parameter(self, target: str) -> Any:
        return self._get_member("_parameters", target)

    def get_buffer(self, target: str) -> Any:
        return self._get_member("_buffers", target)

    # ---- Walking the tree ----

    def named_modules(self, memo: set[Module] | None = None, prefix: str = "",
                      remove_duplicate: bool = True) -> Iterator[tuple[str, Module]]:
        memo = set() if memo is None else memo
        if self in memo:
            return
        if remove_duplicate:
            memo.add(self)
        yield prefix, self
        for name, child in self._modules.items():
            if child is not None:
                yield from child.named_modules(memo, _dotted(prefix, name), remove_duplicate)

    def _named(self, registry: str, prefix: str, recurse: bool,
               remove_duplicate: bool) -> Iterator[tuple[str, Any]]:
        seen = set()
        modules = self.named_modules(None, prefix, remove_duplicate)
        for path, module in modules if recurse else [(prefix, self)]:
            for name, member in vars(module)[registry].items():
                if member is not None and not (remove_duplicate and id(member) in seen):
                    seen.add(id(member))
                    yield _dotted(path, name), member

    def named_parameters(self, prefix: str = "", recurse: bool = True,
                         remove_duplicate: bool = True) -> Iterator[tuple[str, Any]]:
        return self._named("_parameters", prefix, recurse, remove_duplicate)

    def named_buffers(self, prefix: str = "", recurse: bool = True,
                      remove_duplicate: bool = True) -> Iterator[tuple[str, Any]]:
        return self._named("_buffers", prefix, recurse, remove_duplicate)

    def named_children(self) -> Iterator[tuple[str, Any]]:
        return self._named("_modules", "", False, True)

    def parameters(self, recurse: bool = True) -> Iterator[Any]:
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def buffers(self, recurse: bool = True) -> Iterator[Any]:
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def children(self) -> Iterator[Module]:
        return (child for _, child in self.named_children())

    def modules(self) -> Iterator[Module]:
        return (module for _, module in self.named_modules())

    def apply(self, fn: Callable[[Module], object]) -> Self:
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        if not isinstance(mode, bool):
            raise ValueError(f"train takes True or False, not {mode!r}")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        for parameter in self.parameters():
            clear_grad(parameter, set_to_none)

    # ---- State ----

    def _tensors(self, only_persistent: bool = False) -> Iterator[tuple[str, Any]]:
        """The parameters and buffers, under each name that they have."""
        for path, module in self.named_modules(remove_duplicate=False):
            left_out = module._non_persistent_buffers_set if only_persistent else ()
            for name, tensor in (module._parameters | module._buffers).items():
                if tensor is not None and name not in left_out:
                    yield _dotted(path, name), tensor

    def state_dict(self, *, destination: dict[str, Any] | None = None, prefix: str = "",
                   keep_vars: bool = False) -> dict[str, Any]:
        state = OrderedDict() if destination is None else destination
        state.update((prefix + name, tensor if keep_vars else tensor.detach())
                     for name, tensor in self._tensors(only_persistent=True))
        return state

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True,
                        assign: bool = False) -> IncompatibleKeys:
        own = dict(self._tensors(only_persistent=True))
        keys = IncompatibleKeys(
            [name for name in own
             if name not in state_dict and not name.endswith("num_batches_tracked")],
            [name for name in state_dict if name not in own])
        faults = [f"{who} lacks {', '.join(names)}"
                  for who, names in zip(("it", "the module"), keys) if strict and names]
        given = {name: state_dict[name] for name in own if name in state_dict}
        faults += (f"{name} must be a tensor of the shape {list(own[name].shape)}"
                   for name, value in given.items()
                   if not isinstance(value, Tensor) or value.shape != own[name].shape)
        if faults:
            raise RuntimeError(f"the state does not fit {type(self).__name__}: {'; '.join(faults)}")
        for name, value in given.items():
            path, _, member = name.rpartition(".")
            if not assign:
                own[name].detach().copy_(value.detach())
            elif isinstance(own[name], Parameter):
                setattr(self.get_submodule(path), member, Parameter(value, own[name].requires_grad))
            else:
                setattr(self.get_submodule(path), member, value)
        return keys

    def _apply(self, fn: Callable[[Any], Any]) -> Self:
        for child in self.children():
            child._apply(fn)
        for name, parameter in self._parameters.items():
            if parameter is not None:
                self._parameters[name] = _converted(parameter, fn)
        for name, buffer in self._buffers.items():
            self._buffers[name] = None if buffer is None else fn(buffer)
        return self

    def to(self, *args: Any, **kwargs: Any) -> Self:
        if not torch.empty(0).to(*args, **kwargs).is_floating_point():
            raise TypeError("a module can only be converted to a floating-point dtype")

        def convert(tensor: Any) -> Any:
            if tensor.is_floating_point():
                return tensor.to(*args, **kwargs)
            return tensor.to(tensor.new_empty(0).to(*args, **kwargs).device)

        return self._apply(convert)

    def to_empty(self, *, device: Any) -> Self:
        return self._apply(lambda old: torch.empty(old.shape, dtype=old.dtype, device=device))

    def type(self, dst_type: Any) -> Self:
        return self._apply(lambda tensor: tensor.to(dst_type))

    def float(self) -> Self:
        return self.to(torch.float32)

    def double(self) -> Self:
        return self.to(torch.float64)

    def cpu(self) -> Self:
        return self.to("cpu")

    # ---- Printing ----

    def _get_name(self) -> str:
        return self.__class__.__name__

    def extra_repr(self) -> str:
        return ""

    def _child_reprs(self) -> list[str]:
        return [f"({name}): {child!r}" for name, child in self._modules.items()]

    def __repr__(self) -> str:
        own, children = self.extra_repr().splitlines(), self._child_reprs()
        if not children and len(own) <= 1:
            return f"{self._get_name()}({''.join(own)})"
        return "\n".join([f"{self._get_name()}(", *own, *children]).replace("\n", "\n  ") + "\n)"


@no_grad()
def _converted(parameter: Any, convert: Callable[[Any], Any]) -> Any:
    """The same object if it stays on its device, since an optimiser may hold it."""
    data, grad = convert(parameter), parameter.grad
    if data.device != parameter.device:
        parameter = Parameter(data, parameter.requires_grad)
    elif data is not parameter:
        parameter.data = data
    if grad is not None:
        parameter.grad = convert(grad)
    return parameter


def clear_grad(parameter: Any, set_to_none: bool) -> None:
    if parameter.grad is not None:
        parameter.grad = None if set_to_none else parameter.grad.detach().zero_()
