"""functionalize."""
from __future__ import annotations

from typing import Any

from _husk import Tensor

from torch._tensor_layout import take_on, was_reshaped
from torch.func._call import Call, Function, Label, OpenTree, Transform


class _Functionalization(Call):
    """The engine carries values back to the inputs. Shapes change in Python's objects."""

    tree = OpenTree

    def run(self, inputs: tuple[Tensor, ...]) -> Any:
        self.wrappers = inputs
        return super().run(inputs)

    def reshaped(self) -> list[int]:
        return [i for i, wrapper in enumerate(self.wrappers) if was_reshaped(wrapper)]

    def split(self, output: Any) -> tuple[list[Tensor], list[Tensor], list[int]]:
        self.outputs = OpenTree(output)
        return self.outputs.tensors(), [self.wrappers[i] for i in self.reshaped()], []

    def output_labels(self) -> list[Label]:
        return super().output_labels() + [self.input_labels()[i] for i in self.reshaped()]

    def reshape_inputs(self, final_values: tuple[Tensor, ...]) -> None:
        originals = self.arguments.tensors()
        for i, value in zip(self.reshaped(), final_values):
            take_on(originals[i], value)


def functionalize(func: Function, *, remove: str = "mutations") -> Function:
    """Returns `func` with no write in place, and if `remove` says so with no view either."""
    if remove not in ("mutations", "mutations_and_views"):
        raise RuntimeError("functionalize: remove must be 'mutations' or 'mutations_and_views', "
                           f"not {remove!r}")
    transform = Transform("functionalize", func, remove=remove)

    def functional(*args: Any, **kwargs: Any) -> Any:
        call = _Functionalization(transform, args, kwargs)
        values, _, final_values, _ = call.start("functionalize", (),
                                                flag=remove != "mutations")
        call.reshape_inputs(final_values)
        return call.outputs.holding(values)

    return transform.dress(functional)
