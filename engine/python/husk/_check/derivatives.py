"""Checks a backward or jvp rule against forward, and the rule's own derivative against the rule."""
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from husk._check.comparison import Claim, compare
from husk._check.packing import Packing
from husk._check.replay import Replay, as_tuple, is_inexact
from husk._check.samples import Arguments, map_tensors
from husk._check.verdict import AGREES, WRONG, Verdict

Tensors = Sequence[Tensor]


class Use(NamedTuple):
    """How the program used a rule. Its seeds are cotangents for backward and tangents for jvp."""

    mode: str  # "autograd", "vjp" or "jvp"
    needs: tuple[bool, ...]  # as ctx.needs_input_grad
    seeded: tuple[bool | None, ...]  # of each seed: None, or whether any of it was not zero


class Outer(NamedTuple):
    """What differentiates a rule."""

    mode: str
    places: tuple[int, ...]  # of the arguments that it follows


def _replaced(args: Arguments, places: Iterable[int], values: Iterable[Any]) -> Arguments:
    by_place = dict(zip(places, values))
    return tuple(by_place.get(place, arg) for place, arg in enumerate(args))


def _derive(mode: str, function: Callable[..., Tensors], at: Tensors, seeds: Tensors) -> Tensors:
    """By the same means as the program, since they differ in what they see through."""
    if mode == "jvp":
        return tuple(torch.func.jvp(function, tuple(at), tuple(seeds))[1])
    if mode == "vjp":
        return tuple(torch.func.vjp(function, *at)[1](tuple(seeds)))
    at = [tensor if tensor.requires_grad else tensor.detach().requires_grad_() for tensor in at]
    tracked = [pair for pair in zip(function(*at), seeds) if pair[0].requires_grad]
    gradients: Sequence[Tensor | None] = [None] * len(at)
    if tracked:
        outputs, cotangents = zip(*tracked)
        gradients = torch.autograd.grad(outputs, at, cotangents, create_graph=True,
                                        allow_unused=True)
    return tuple(torch.zeros_like(tensor) if gradient is None else gradient
                 for tensor, gradient in zip(at, gradients))


class _Rule:
    """A rule, between only those arguments and results that the program differentiated."""

    def __init__(self, replay: Replay, use: Use, args: Arguments) -> None:
        self.replay, self.use, self.args = replay, use, args
        self.is_reverse = replay.rule == "backward"
        outputs = replay.differentiable_outputs(args)
        self.outputs = {place: output for place, output in outputs.items()
                        if output.numel() and (not self.is_reverse or use.seeded[place])}
        self.inputs = self.chosen(place for place, is_used in enumerate(
            use.needs if self.is_reverse else use.seeded) if is_used)
        self.seeds, self.results = ((self.outputs, self.inputs) if self.is_reverse
                                    else (self.inputs, self.outputs))

    def chosen(self, places: Iterable[int]) -> dict[int, Tensor]:
        return {place: self.args[place] for place in places
                if is_inexact(self.args[place]) and self.args[place].numel()}

    def by_hand(self, args: Arguments, seeds: Tensors) -> list[Tensor | None]:
        def all_seeds(outputs: Arguments) -> list[Any]:
            idle = tuple(None if seeded is None else torch.zeros_like(like) for seeded, like in
                         zip(self.use.seeded, outputs if self.is_reverse else args))
            return list(_replaced(idle, self.seeds, seeds))

        results = self.replay.differentiate(args, all_seeds)
        return [results[place] for place in self.results]

    def by_autograd(self, args: Arguments, seeds: Tensors) -> Tensors:
        def apply(*inputs: Tensor) -> Tensors:
            copies = map_tensors(torch.clone, _replaced(args, self.inputs, inputs))
            outputs = as_tuple(self.replay.function.apply(*copies))
            return tuple(outputs[place] for place in self.outputs)

        return _derive(self.use.mode, apply, [args[place] for place in self.inputs], seeds)


def _first_order(rule: _Rule) -> Verdict:
    inputs, outputs = Packing(list(rule.inputs.values())), Packing(list(rule.outputs.values()))
    seeds, results = (outputs, inputs) if rule.is_reverse else (inputs, outputs)

    def args_at(point: Tensor) -> Arguments:
        return _replaced(rule.args, rule.inputs, inputs.unpack(point))

    def forward(point: Tensor) -> Tensor:
        values = as_tuple(rule.replay.forward(args_at(point)))
        return outputs.pack([values[place] for place in rule.outputs])

    def derivative(point: Tensor, seed: Tensor) -> Tensor:
        return results.pack(rule.by_hand(args_at(point), seeds.unpack(seed)))

    verdict = compare(Claim(inputs, outputs, forward, derivative, rule.is_reverse))
    if verdict.outcome != WRONG:
        return verdict
    if "output" in verdict.facts:
        verdict = verdict.adding(output=list(rule.outputs)[verdict.facts["output"]])
    return verdict.adding(input=rule.replay.name_of(list(rule.inputs)[verdict.facts["input"]]))


def _second_order(rule: _Rule, outer: Outer) -> Verdict:
    """Takes the rule as a function of the arguments and of its own seeds."""
    followed = rule.chosen(outer.places)
    # Not all equal, since softmax's backward, for one, is then zero everywhere.
    seeds = [torch.linspace(1, 2, like.numel()).reshape(like.shape).to(like)
             for like in rule.seeds.values()]
    inputs, results = Packing([*followed.values(), *seeds]), Packing(list(rule.results.values()))
    is_reverse = outer.mode != "jvp"
    given, taken = (results, inputs) if is_reverse else (inputs, results)

    def split(values: Tensors) -> tuple[Arguments, Tensors]:
        return _replaced(rule.args, followed, values), values[len(followed):]

    def by_hand(point: Tensor) -> Tensor:
        return results.pack(rule.by_hand(*split(inputs.unpack(point))))

    def derivative(point: Tensor, seed: Tensor) -> Tensor:
        with torch.enable_grad():
            found = _derive(outer.mode, lambda *values: rule.by_autograd(*split(values)),
                            inputs.unpack(point), given.unpack(seed))
        rule.replay.state.restore()
        return taken.pack(found)

    verdict = compare(Claim(inputs, results, by_hand, derivative, is_reverse))
    if verdict.outcome != WRONG:
        return verdict
    names = [*map(rule.replay.name_of, followed),
             *["the incoming gradient" if rule.is_reverse else "the tangent"] * len(seeds)]
    return verdict.adding(input=names[verdict.facts["input"]], under=outer.mode)


def check_derivative(replay: Replay, args: Arguments, use: Use, outer: Outer | None) -> Verdict:
    def check(args: Arguments) -> Verdict:
        rule = _Rule(replay, use, args)
        if not rule.inputs or not rule.outputs:
            return Verdict(AGREES)
        return _second_order(rule, outer) if outer else _first_order(rule)

    return replay.in_best_precision(args, args, check)
