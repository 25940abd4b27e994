"""grad, vjp and jvp."""
from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import _husk
from _husk import Tensor

from torch._mistakes import mistaken
from torch.func._call import Call, Function, Label, OpenTree, Transform, Tree

Argnums = int | tuple[int, ...]


def _positions(api: str, argnums: Any, count: int) -> list[int]:
    numbers = argnums if isinstance(argnums, tuple) else (argnums,)
    if not numbers or not all(isinstance(number, int) for number in numbers):
        raise mistaken("bad-dims", RuntimeError(
            f"{api}: argnums must be an integer or a tuple of some, not {argnums!r}"))
    for number in numbers:
        if not -count <= number < count:
            raise mistaken("bad-dims", RuntimeError(
                f"{api}: argnums names argument {number}, but the call has {count} "
                "positional arguments"))
    positions = [number % count for number in numbers]
    if len(set(positions)) < len(positions):
        raise mistaken("bad-dims", RuntimeError(
            f"{api}: argnums={argnums} names an argument twice"))
    return positions


class Differentiation(Call):
    """A call whose arguments at `argnums` are the variables; all of them if there is none."""

    tree = OpenTree
    aux = Tree(())

    def __init__(self, transform: Transform, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        super().__init__(transform, args, kwargs)
        api, argnums = transform.api, transform.options.get("argnums")
        positions = (_positions(api, argnums, len(args)) if "argnums" in transform.options
                     else range(len(args)))
        chosen = tuple(args[position] for position in positions)
        self.variables = OpenTree(chosen[0] if isinstance(argnums, int) else chosen)
        self.variables.require_tensors(ValueError, f"{api}: the inputs to differentiate",
                                       "bad-dims")

        specs = self.arguments.spec.children_specs[0].children_specs
        starts = [0, *accumulate(spec.num_leaves for spec in specs)]
        self._slots = [slot for position in positions
                       for slot in range(starts[position], starts[position + 1])]

    def constants(self) -> list[int]:
        variables = set(self._slots)
        return [int(slot not in variables) for slot in self.arguments.slots]

    def per_variable(self, results: Sequence[Any]) -> Any:
        """From the engine's order, which is that of the arguments, to that of `argnums`."""
        by_slot = dict(zip(sorted(self._slots), results))
        return self.variables.holding(by_slot[slot] for slot in self._slots)

    def with_aux(self, results: tuple[Any, ...], aux: Sequence[Tensor]) -> Any:
        if self.transform.options["has_aux"]:
            return *results, self.aux.holding(aux)
        return results if len(results) > 1 else results[0]

    def split(self, output: Any) -> tuple[list[Tensor], list[Tensor], list[int]]:
        api = self.transform.api
        if self.transform.options["has_aux"]:
            if not isinstance(output, tuple) or len(output) != 2:
                raise mistaken("bad-output", RuntimeError(
                    f"{api}: with has_aux=True, the function must return a tuple "
                    "(output, aux)"))
            self.aux = OpenTree(output[1]).require_tensors(
                RuntimeError, f"{api}: the leaves of aux", "bad-output")
            output = output[0]
        self.outputs = OpenTree(output).require_tensors(
            RuntimeError, f"{api}: the function's results", "bad-output")
        self.check_outputs()
        return self.outputs.leaves, self.aux.leaves, []

    def check_outputs(self) -> None:
        if not self.outputs.leaves:
            raise mistaken("bad-output", RuntimeError(
                f"{self.transform.api}: the function returned no tensor"))

    def output_labels(self) -> list[Label]:
        return [(f".{part}{path}", part + path)
                for part, tree in (("output", self.outputs), ("aux", self.aux))
                for path in tree.paths()]


class _Gradient(Differentiation):
    def check_outputs(self) -> None:
        if not self.outputs.spec.is_leaf():
            raise mistaken("bad-output", RuntimeError(
                f"{self.transform.api}: the function must return one tensor, not a "
                f"{self.outputs.spec.type.__name__}. has_aux=True passes more out"))

    def output_labels(self) -> list[Label]:
        """The gradients' labels follow the others."""
        alone = self.transform.api == "grad" and not self.transform.options["has_aux"]
        paths = dict(zip(self._slots, self.variables.paths()))
        return super().output_labels() + [
            (("" if alone else "[0]") + paths[slot], f"gradient of {name or path}")
            for slot, (path, name) in zip(self.arguments.slots, self.input_labels())
            if slot in paths]


def grad(func: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """Returns the function that computes the gradient of `func`."""
    transform = Transform("grad", func, argnums=argnums, has_aux=has_aux)

    def gradient(*args: Any, **kwargs: Any) -> Any:
        call = _Gradient(transform, args, kwargs)
        _, gradients, aux, _ = call.start("grad", call.constants())
        return call.with_aux((call.per_variable(gradients),), aux)

    return transform.dress(gradient)


def grad_and_value(func: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """Like `grad`, but the function returns (gradient, what `func` returned)."""
    transform = Transform("grad_and_value", func, argnums=argnums, has_aux=has_aux)

    def gradient_and_value(*args: Any, **kwargs: Any) -> Any:
        call = _Gradient(transform, args, kwargs)
        value, gradients, aux, _ = call.start("grad", call.constants())
        return call.per_variable(gradients), call.with_aux(value, aux)

    return transform.dress(gradient_and_value)


def vjp(func: Function, *primals: Any, has_aux: bool = False) -> Any:
    """Returns `func(*primals)`, and the function that pulls cotangents back to the primals."""
    call = Differentiation(Transform("vjp", func, has_aux=has_aux), primals, {})
    values, _, aux, pullback = call.start("vjp", call.constants())

    def vjp_fn(cotangents: Any, retain_graph: bool = True, create_graph: bool | None = None) -> Any:
        given = OpenTree(cotangents).require_tensors(TypeError, "vjp: the cotangents", "bad-dims")
        if given.spec != call.outputs.spec:
            raise mistaken("bad-dims", RuntimeError(
                f"vjp: the cotangents have the structure {given.spec}, but the "
                f"function's results have {call.outputs.spec}"), next(iter(given.leaves), None))
        earlier = _husk.set_grad_enabled(
            _husk.is_grad_enabled() if create_graph is None else create_graph)
        try:
            return call.per_variable(_husk.pull_back(pullback, given.leaves, retain_graph))
        finally:
            _husk.set_grad_enabled(earlier)

    return call.with_aux((call.outputs.holding(values), vjp_fn), aux)


class _Pushforward(Differentiation):
    def check_outputs(self) -> None:
        super().check_outputs()
        if self.transform.options["strict"] and any(
                _husk.unpack_dual(output)[1] is None for output in self.outputs.leaves):
            raise RuntimeError("jvp: a result does not depend on the primals, which strict=True "
                               "forbids")


def jvp(func: Function, primals: Any, tangents: Any, *, strict: bool = False,
        has_aux: bool = False) -> Any:
    """Returns `func(*primals)`, and its derivative in the direction `tangents`."""
    transform = Transform("jvp", func, strict=strict, has_aux=has_aux)
    if not isinstance(primals, tuple):
        raise mistaken("bad-dims", RuntimeError(
            "jvp: primals must be a tuple, as in jvp(f, (x,), (v,))"))
    given, directions = OpenTree(primals), OpenTree(tangents)
    if directions.spec != given.spec:
        raise mistaken("bad-dims", RuntimeError(
            f"jvp: the tangents have the structure {directions.spec}, but the "
            f"primals have {given.spec}"), next(iter(directions.leaves), None))
    if not given.leaves:
        raise mistaken("bad-dims", RuntimeError(
            "jvp: there are no primals"))
    given.require_tensors(RuntimeError, "jvp: the primals", "bad-dims")
    directions.require_tensors(RuntimeError, "jvp: the tangents", "bad-dims")

    call = _Pushforward(transform, primals, {})
    values, derivatives, aux, _ = call.start("jvp", call.constants(), directions.leaves)
    return call.with_aux((call.outputs.holding(values), call.outputs.holding(derivatives)), aux)


def _zeros_like(tensors: Sequence[Tensor]) -> list[Tensor]:
    return [tensor.new_zeros(tensor.shape) for tensor in tensors]


def linearize(func: Function, *primals: Any) -> tuple[Any, Function]:
    """Returns `func(*primals)`, and its jvp there as a function that does not run `func` again.

    The jvp is taped once, on tangents of zero. It is linear, so the pullback of its pullback is the
    jvp again.
    """
    transform = Transform("linearize", func, has_aux=False, strict=False)
    inputs = OpenTree(primals).require_tensors(RuntimeError, "linearize: the primals")
    forward = _Pushforward(transform, primals, {})

    def push(tensors: list[Tensor], tangents: list[Tensor]) -> tuple[Any, Any]:
        forward.arguments = OpenTree((inputs.holding(tensors), {}))
        values, pushed, _, _ = forward.start("jvp", forward.constants(), tangents)
        return [tangent for tangent in pushed if tangent.dtype.is_floating_point], values

    taping = Transform("linearize", push, argnums=1, has_aux=True)
    taping.built_at = transform.built_at
    call = Differentiation(taping, (inputs.leaves, _zeros_like(inputs.leaves)), {})
    pushed, _, values, pullback = call.start("vjp", call.constants(), flag=True)
    _, replay = vjp(lambda *seeds: _husk.pull_back(pullback, seeds, True), *_zeros_like(pushed))

    def jvp_fn(*tangents: Any) -> Any:
        given = OpenTree(tangents).require_tensors(RuntimeError, "linearize: the tangents")
        if given.spec != inputs.spec:
            raise RuntimeError(f"linearize: the tangents have the structure {given.spec}, but the "
                               f"primals have {inputs.spec}")
        for tangent, primal in zip(given.leaves, inputs.leaves):
            if (tangent.shape, tangent.dtype) != (primal.shape, primal.dtype):
                raise RuntimeError(f"linearize: the tangent {_husk.dump(tangent)} is not like its "
                                   f"primal, {_husk.dump(primal)}")
        found = iter(replay(tuple(given.leaves)))
        return forward.outputs.holding(next(found) if value.dtype.is_floating_point
                                       else value.new_zeros(value.shape) for value in values)

    return forward.outputs.holding(values), jvp_fn
