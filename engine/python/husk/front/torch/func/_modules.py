"""Running a module as a function of its parameters and buffers."""
from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import _husk
from _husk import Tensor

import torch

if TYPE_CHECKING:
    from torch.nn import Module

Named = dict[str, Any]
_ABSENT = object()


def _merged(given: Named | Sequence[Named]) -> Named:
    if isinstance(given, dict):
        return given
    if not isinstance(given, Sequence) or not all(isinstance(part, dict) for part in given):
        raise ValueError("functional_call takes the tensors in a dict, or in a list or tuple of "
                         f"dicts, not in a {type(given).__name__}")
    merged: Named = {}
    for part in given:
        if repeated := part.keys() & merged.keys():
            raise ValueError(f"functional_call: {sorted(repeated)} are in more than one dict")
        merged |= part
    return merged


def _with_ties(members: Named, given: Named) -> Named:
    """`given`, and the same replacements for the other names of the tensors that it replaces."""
    first_names: dict[int, str] = {}
    for name, value in given.items():
        first = first_names.setdefault(id(members[name]), name) if name in members else name
        if given[first] is not value:
            raise ValueError(f"functional_call: '{first}' and '{name}' are one tensor in the "
                             "module, but get two values. Give one, or pass tie_weights=False")
    return given | {name: given[first_names[id(tensor)]] for name, tensor in members.items()
                    if id(tensor) in first_names}


def _slot(module: Module, name: str) -> tuple[Named, str]:
    """The dict that holds the member `name`, and its key there."""
    path, _, key = name.rpartition(".")
    owner = module.get_submodule(path)
    if key in owner._parameters or key in owner._buffers:
        return owner._parameters if key in owner._parameters else owner._buffers, key
    if not isinstance(getattr(owner, key, None), Tensor | None):
        raise TypeError(f"functional_call: the module's '{name}' is not a tensor")
    return vars(owner), key


def _annotate(slots: dict[str, tuple[Named, str]]) -> None:
    import json

    used = [name for name, (holder, key) in slots.items() if key in holder]
    ignored = [name for name, (holder, key) in slots.items() if key not in holder]
    _husk.annotate("functional_call", json.dumps({"used": used, "ignored": ignored}))


def functional_call(module: Module, parameter_and_buffer_dicts: Named | Sequence[Named],
                    args: Any = None, kwargs: Named | None = None, *, tie_weights: bool = True,
                    strict: bool = False) -> Any:
    """Calls `module` with the given tensors in place of its own of the same names."""
    given = _merged(parameter_and_buffer_dicts)
    members = dict(module._tensors())
    values = _with_ties(members, given) if tie_weights else given
    for name, value in values.items():
        if not isinstance(value, Tensor | None):
            raise TypeError(f"functional_call: '{name}' is a {type(value).__name__}, not a tensor")
    if strict and values.keys() != members.keys():
        raise RuntimeError(f"functional_call: the module lacks {sorted(values.keys() - members)}, "
                           f"and the tensors lack {sorted(members.keys() - values)}")
    slots = {name: _slot(module, name) for name in values}
    if _husk.is_recording():
        _annotate(slots)
    originals = [(holder, key, holder.get(key, _ABSENT)) for holder, key in slots.values()]
    try:
        for name, (holder, key) in slots.items():
            holder[key] = values[name]
        return module(*(() if args is None else args if isinstance(args, tuple) else (args,)),
                      **kwargs or {})
    finally:
        # The caller sees what the module assigned to its members meanwhile.
        given.update({name: holder[key] for name, (holder, key) in slots.items()
                      if name in given and key in holder})
        for holder, key, original in originals:
            holder[key] = original
            if original is _ABSENT:
                del holder[key]


def stack_module_state(models: Sequence[Module]) -> tuple[Named, Named]:
    """The parameters and the buffers of `models`, each stacked into a new leaf, for vmap."""
    if len({(type(model), model.training) for model in models}) != 1:
        raise RuntimeError("stack_module_state needs one or more models of one class, all in "
                           "training or all in evaluation")

    def stack(name: str, tensors: list[Any]) -> Any:
        if len(needs := {tensor.requires_grad for tensor in tensors}) > 1:
            raise RuntimeError(f"stack_module_state: '{name}' requires a gradient in only some of "
                               "the models")
        return torch.stack(tensors).detach().requires_grad_(needs.pop())

    def stack_all(states: list[Named]) -> Named:
        return {name: stack(name, [state[name] for state in states]) for name in states[0]}

    return (stack_all([dict(model.named_parameters()) for model in models]),
            stack_all([dict(model.named_buffers()) for model in models]))


def replace_all_batch_norm_modules_(root: Module) -> Module:
    """Drops the running statistics, which a transform cannot update, from every batch norm."""
    from torch.nn._norms import _BatchNorm

    for module in root.modules():
        if isinstance(module, _BatchNorm) and module.track_running_stats:
            module._buffers |= dict.fromkeys(("running_mean", "running_var", "num_batches_tracked"))
            vars(module)["track_running_stats"] = False
    return root
