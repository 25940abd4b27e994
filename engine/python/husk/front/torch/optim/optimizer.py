"""What every optimiser keeps: groups of parameters with their options, and a state for each."""
from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from _husk import Tensor

from torch.nn._module import clear_grad


class Optimizer:
    def __init__(self, params: Iterable[Any], defaults: dict[str, Any]) -> None:
        if isinstance(params, Tensor):
            raise TypeError("an optimiser takes a list of tensors or of dicts, not one tensor")
        self.defaults = defaults
        self.state: dict[Any, dict[str, Any]] = defaultdict(dict)
        self.param_groups: list[dict[str, Any]] = []
        given = list(params)
        if not given:
            raise ValueError("the optimiser was given no parameters")
        for group in given if isinstance(given[0], dict) else [{"params": given}]:
            self.add_param_group(group)

    def _parameters(self) -> list[Any]:
        return [parameter for group in self.param_groups for parameter in group["params"]]

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        given = param_group["params"]
        parameters: list[Any] = [item[1] if isinstance(item, tuple) else item
                                 for item in ([given] if isinstance(given, Tensor) else given)]
        known = set(map(id, self._parameters()))
        for parameter in parameters:
            if not isinstance(parameter, Tensor):
                raise TypeError(f"an optimiser needs tensors, not a {type(parameter).__name__}")
            if not parameter.is_leaf:
                raise ValueError("an optimiser needs leaf tensors, not ones computed from others")
            if id(parameter) in known:
                raise ValueError("a parameter is in two of the optimiser's groups")
        param_group["params"] = parameters
        for name, default in self.defaults.items():
            param_group.setdefault(name, default)
        self.param_groups.append(param_group)

    def zero_grad(self, set_to_none: bool = True) -> None:
        for parameter in self._parameters():
            clear_grad(parameter, set_to_none)

    def step(self, closure: Any = None) -> Any:
        raise NotImplementedError(f"the optimiser {type(self).__name__} has no method step")

    def state_dict(self) -> dict[str, Any]:
        numbers = {id(parameter): number for number, parameter in enumerate(self._parameters())}
        return {
            "state": {numbers[id(parameter)]: state for parameter, state in self.state.items()},
            "param_groups": [group | {"params": [numbers[id(item)] for item in group["params"]]}
                             for group in self.param_groups],
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        saved = state_dict["param_groups"]
        if [len(group["params"]) for group in saved] != [
                len(group["params"]) for group in self.param_groups]:
            raise ValueError("the saved groups of parameters differ in size from the optimiser's")
        numbers = [number for group in saved for number in group["params"]]
        parameters = dict(zip(numbers, self._parameters()))
        self.param_groups = [group | {"params": own["params"]}
                             for group, own in zip(saved, self.param_groups)]
        self.state = defaultdict(dict)
        for number, state in state_dict["state"].items():
            parameter = parameters[number]
            self.state[parameter] = {
                name: value.to(parameter.dtype) if isinstance(value, Tensor) and name != "step"
                else value for name, value in state.items()}

    def __repr__(self) -> str:
        lines = []
        for number, group in enumerate(self.param_groups):
            lines += ["", f"Parameter Group {number}"]
            lines += (f"    {name}: {group[name]}" for name in sorted(group) if name != "params")
        return f"{type(self).__name__} (" + "\n".join(lines) + "\n)"
