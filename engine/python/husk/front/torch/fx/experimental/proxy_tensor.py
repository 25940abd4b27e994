"""make_fx."""
from __future__ import annotations

from collections.abc import Callable
from typing import Any

import _husk
from _husk import Tensor

from torch._higher_order_ops._body import find_source_lines
from torch._missing import lacks, no_attribute
from torch._symbolic import SymInt
from torch._types import Symbolic
from husk._naming import parameters_of
from torch.func._call import Call, Function, Label, Transform, Tree
from torch.fx.graph import Signature
from torch.fx.graph_module import GraphModule


def _with_numbers(tree: Tree, kind: Callable[[Any], bool]) -> Tree:
    """The leaves of that kind pass through the engine too."""
    tree.slots = [i for i, leaf in enumerate(tree.leaves) if isinstance(leaf, Tensor) or kind(leaf)]
    return tree


class _Capture(Call):
    def stems(self) -> list[str]:
        """For each leaf of the arguments, the parameter that it belongs to."""
        names = parameters_of(self.transform.function)
        positional = self.arguments.spec.children_specs[0].children_specs
        return [names[i] if i < len(names) else "arg"
                for i, spec in enumerate(positional) for _ in range(spec.num_leaves)]

    def input_labels(self) -> list[Label]:
        stems = self.stems()
        return [("", stems[slot]) for slot in self.arguments.slots]

    def split(self, output: Any) -> tuple[list[Tensor], list[Tensor], list[int]]:
        self.outputs = _with_numbers(Tree(output), lambda leaf: isinstance(leaf, Symbolic))
        return self.outputs.tensors(), [], []


def make_fx(f: Function, decomposition_table: Any = None, tracing_mode: str = "real",
            _allow_non_fake_inputs: bool = False, *, pre_dispatch: bool = False,
            record_stack_traces: bool = False) -> Function:
    """Returns a function that runs `f` on examples, and returns the graph of what it did.

    Source lines are always kept, and a tensor that `f` closes over is always allowed.
    """
    if tracing_mode not in ("real", "fake", "symbolic"):
        raise ValueError(f"tracing_mode must be 'real', 'fake' or 'symbolic', not {tracing_mode!r}")
    for asked, what in ((decomposition_table, "decomposition tables"),
                        (pre_dispatch, "make_fx(pre_dispatch=True)")):
        if asked:
            raise NotImplementedError(lacks(what))
    transform = Transform("make_fx", f)

    def capture(*args: Any) -> GraphModule:
        find_source_lines()
        call = _Capture(transform, args, {})
        if tracing_mode == "symbolic":
            _with_numbers(call.arguments, lambda leaf: type(leaf) in (int, SymInt))
        graph = _husk.capture(call, call.arguments.tensors(), tracing_mode == "fake",
                              tracing_mode == "symbolic")
        return GraphModule._around(graph, Signature(call.arguments, call.stems(), call.outputs))

    return capture


__getattr__ = no_attribute(__name__)
