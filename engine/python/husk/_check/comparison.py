"""Compares a claimed derivative of a function of vectors with finite differences."""
import heapq
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from husk._check.differences import Slope, slope
from husk._check.packing import Packing
from husk._check.verdict import AGREES, WRONG, CannotTell, Verdict, index_of

_MAX_PROBES = 64  # of four runs each, in the search for one wrong element of a gradient
_MAX_LISTED = 32  # a gradient up to this size is then worked out whole
_SINGLE = torch.finfo(torch.float32).eps

# Steps, relative to the size of the input.
_FINE, _COARSE, _COARSE_IN_SINGLE, _NUDGE = 1e-6, 1e-3, 1e-2, 5e-2


class Claim(NamedTuple):
    inputs: Packing
    outputs: Packing
    function: Callable[[Tensor], Tensor]
    derivative: Callable[[Tensor, Tensor], Tensor]  # of a point and a seed
    is_reverse: bool  # the seed is a cotangent rather than a tangent


class _Mismatch(NamedTuple):
    part: int  # of the inputs for a gradient, of the outputs for a tangent
    position: int  # in that part
    given: Tensor
    expected: Tensor
    is_wrong: Tensor


def _irregular(size: int, seed: int) -> Tensor:
    """Numbers of either sign and of sizes from 0.5 to 1.5, from a generator of their own."""
    draws = torch.rand(size, generator=torch.Generator().manual_seed(seed), dtype=torch.float64,
                       device="cpu") * 2 - 1
    return draws + torch.where(draws < 0, -0.5, 0.5)


def _largest(values: Tensor) -> Tensor:
    return torch.where(values.isfinite(), values.abs(), 0).max()


class _Comparison:
    """For one of the inputs."""

    def __init__(self, claim: Claim, point: Tensor, which: int) -> None:
        self.claim, self.point, self.which = claim, point, which
        self.span = claim.inputs.spans[which]
        self.has_agreed = False
        self.suspect: int | None = None  # the element at which a gradient was last found wrong
        self.centre = claim.function(point)
        self.pattern = _irregular(self.span.stop - self.span.start, 1)
        self.rounding = max(claim.inputs.rounding, claim.outputs.rounding)
        if self.rounding > _SINGLE:
            raise CannotTell("forward works only in half precision, too coarse for differences")

        sizes = point[self.span].abs()
        sizes = sizes[sizes.isfinite() & (sizes > 0)]
        typical = float(sizes.median()) if len(sizes) else 1.0
        self.unit = max(min(typical, 1.0), typical * (0.1 if self.rounding == _SINGLE else 1e-3))
        self.is_mirrored = self._reads_one_triangle()

    def _moved(self, change: Tensor) -> Tensor:
        point = self.point.clone()
        point[self.span] += change.reshape(-1)
        return point

    def _reads_one_triangle(self) -> bool:
        """Such a function, like cholesky, has a derivative only among symmetric matrices."""
        matrix = self.claim.inputs.part(self.point, self.which)
        if matrix.ndim < 2 or matrix.shape[-1] != matrix.shape[-2] or matrix.shape[-1] < 2:
            return False
        upper = torch.full_like(matrix, _COARSE * self.unit).triu(1)
        return torch.allclose(matrix, matrix.mT) and any(
            torch.equal(self.claim.function(self._moved(change)), self.centre)
            for change in (upper, upper.mT))

    def _direction(self, change: Tensor) -> Tensor:
        if self.is_mirrored:
            matrix = change.reshape(self.claim.inputs.shapes[self.which])
            change = ((matrix + matrix.transpose(-1, -2)) / 2).reshape(-1)
        direction = torch.zeros_like(self.point)
        direction[self.span] = change
        return direction

    def _slope(self, direction: Tensor, step: float) -> Slope:
        found = slope(self.claim.function, self.point, self.centre, direction, step * self.unit,
                      self.rounding)
        blur = self.rounding * _largest(self.point * direction) / (step * self.unit)
        return found._replace(noise=found.noise + blur * found.value.abs())

    def _tangent_mismatch(self, seed: Tensor, step: float) -> _Mismatch | None:
        direction = self._direction(seed)
        given, found = self.claim.derivative(self.point, direction), self._slope(direction, step)
        given = torch.where(self.centre.isfinite(), given, 0)
        for part, span in enumerate(self.claim.outputs.spans):
            own = Slope(*(values[span] for values in found))
            is_right, is_wrong = own.judge(given[span], _largest(given[span]))
            self.has_agreed |= bool(is_right.any())
            if is_wrong.any():
                worst = int(torch.where(is_wrong, (given[span] - own.value).abs(), 0).argmax())
                return _Mismatch(part, worst, given[span], own.value, is_wrong)
        return None

    def _gradient_mismatch(self, seed: Tensor, step: float, lists: bool) -> _Mismatch | None:
        """Probes along one direction, and halves the elements in it for as long as it is off."""
        seed = torch.where(self.centre.isfinite(), seed, 0)
        gradient = self.claim.derivative(self.point, seed)
        is_finite = gradient.isfinite() & self.point.isfinite()
        gradient = torch.where(is_finite, gradient, 0)
        scale, size = _largest(gradient[self.span]), len(self.pattern)

        def probe(start: int, stop: int) -> tuple[Tensor, Slope]:
            change = torch.zeros_like(self.pattern)
            change[start:stop] = self.pattern[start:stop] if stop - start > 1 else 1
            direction = self._direction(change) * is_finite
            return gradient * direction, self._slope(direction, step).along(seed)

        def listing(positions: range, first: int) -> _Mismatch:
            terms, slopes = zip(*(probe(position, position + 1) for position in positions))
            given = torch.stack([term.sum() for term in terms])
            found = Slope(*(torch.stack(values) for values in zip(*slopes)))
            return _Mismatch(self.which, first, given, found.value, found.judge(given, scale)[1])

        # Ranges that are off come before those that hold a kink, and short ones before long.
        suspects: list[tuple[bool, int, int]] = []
        ranges = [(0, size)]
        if self.suspect is not None:
            ranges.insert(0, (self.suspect, self.suspect + 1))
        for _ in range(_MAX_PROBES // 2):
            for start, stop in ranges:
                terms, found = probe(start, stop)
                is_right, is_wrong = found.judge(terms.sum(), scale)
                if stop - start == 1:
                    self.has_agreed |= bool(is_right)
                    if is_wrong:
                        self.suspect = start
                        is_listed = lists and size <= _MAX_LISTED
                        return listing(range(size) if is_listed else range(start, stop), start)
                    continue
                is_off = bool((terms.sum() - found.value).abs()
                              > found.margin + 1e-5 * terms.norm())
                if not is_off and (is_right or found.margin <= 0.02 * terms.norm()):
                    self.has_agreed = True
                else:
                    heapq.heappush(suspects, (not is_off, stop - start, start))
            if not suspects:
                break
            _, length, start = heapq.heappop(suspects)
            ranges = [(start, start + length // 2), (start + length // 2, start + length)]
        return None

    def _seed(self) -> Tensor:
        return _irregular(self.claim.outputs.size, 2) if self.claim.is_reverse else self.pattern

    def _mismatch(self, seed: Tensor, step: float, lists: bool = False) -> _Mismatch | None:
        if self.claim.is_reverse:
            return self._gradient_mismatch(seed, step, lists)
        return self._tangent_mismatch(seed, step)

    def run(self) -> Verdict | None:
        """A mismatch counts if it holds at a coarse step, and a little way off too.

        A fine step is misled by float32 inside forward, and the point itself by ties.
        """
        seed = self._seed()
        if self.rounding < _SINGLE and not self._mismatch(seed, _FINE) and self.has_agreed:
            return None
        nudge = self._direction(self.pattern.abs())[self.span] * _NUDGE * self.unit
        nearby = _Comparison(self.claim, self._moved(nudge), self.which)
        if torch.equal(nearby.centre, nearby.centre.float().double()):
            self.rounding = nearby.rounding = _SINGLE
        step = _COARSE_IN_SINGLE if self.rounding == _SINGLE else _COARSE
        mismatch = self._mismatch(seed, step, lists=True)
        nearby.suspect = self.suspect
        if not mismatch or not nearby._mismatch(seed, step):
            return None

        # With a seed of ones, the numbers are slopes that the user can work out.
        ones = torch.ones_like(seed)
        for_ones = self._mismatch(ones, step, lists=True)
        first, second = (self.claim.derivative(self.point, each if self.claim.is_reverse
                                               else self._direction(each)) for each in (seed, ones))
        return self._verdict(for_ones or mismatch).adding(
            seed="ones" if for_ones else "irregular",
            ignores_seed=torch.equal(first, second) and bool(first.any()))

    def _verdict(self, mismatch: _Mismatch) -> Verdict:
        claim = self.claim
        shape = (claim.inputs if claim.is_reverse else claim.outputs).shapes[mismatch.part]
        given, expected, is_wrong = mismatch.given, mismatch.expected, mismatch.is_wrong
        at = mismatch.position if len(given) > 1 else 0
        tensors = [given, torch.where(expected.isfinite(), expected, given)]
        if claim.inputs.shapes[self.which] == shape:
            values = self.point[self.span]
            tensors.append(values if len(values) == len(given) else values[mismatch.position])
        is_whole = len(given) == torch.Size(shape).numel()
        facts = {"input": self.which, "element": index_of(mismatch.position, shape),
                 "error": float((given[at] - expected[at]).abs()
                                / torch.maximum(given[at].abs(), expected[at].abs())),
                 "wrong": int(is_wrong.sum()), "compared": len(given)}
        if not claim.is_reverse:
            facts["output"] = mismatch.part
        return Verdict(WRONG, facts,
                       [tensor.reshape(shape if is_whole else ()).clone() for tensor in tensors])


def compare(claim: Claim) -> Verdict:
    """The facts `input` and `output` count the parts of the claim's packings."""
    point = claim.inputs.pack(claim.inputs.like)
    is_decided = True
    for which in range(len(claim.inputs.like)):
        comparison = _Comparison(claim, point, which)
        if verdict := comparison.run():
            return verdict
        is_decided &= comparison.has_agreed
    if not is_decided:
        raise CannotTell("these inputs lie at kinks, or give no clear and finite slope")
    return Verdict(AGREES)
