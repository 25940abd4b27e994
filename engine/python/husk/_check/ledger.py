"""Decides which calls are checked, runs the checks and writes their verdicts down."""
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch

from husk._check.recorder import Recorder
from husk._check.replay import Replay, code_of, users_code
from husk._check.samples import Arguments, Sample
from husk._check.silence import silence
from husk._check.state import State
from husk._check.verdict import AGREES, WRONG, Verdict, unknown

_MAX_SIGNATURES = 32  # of one function; any further ones count as one

Check = Callable[[Replay, Arguments], Verdict]


def _identity(function: Any) -> Hashable:
    """A class that is defined anew for each call is still one function."""
    return function.__qualname__, code_of(function.forward)


def _judge(replay: Replay, samples: list[Sample], check: Check) -> Verdict:
    verdicts = []
    for sample in samples:
        try:
            verdict = check(replay, sample.args)
        except (Exception, SystemExit) as error:
            verdict = unknown(error)
        finally:
            replay.state.restore()
        if verdict.outcome == WRONG:
            return verdict.adding(lane=sample.lane + verdict.facts.get("lane", []))
        verdicts.append(verdict)
    return next((verdict for verdict in verdicts if verdict.outcome == AGREES), verdicts[0])


class Ledger:
    """Of one recording."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._counts: defaultdict[Hashable, Counter[Hashable]] = defaultdict(Counter)
        self._wrong: defaultdict[Hashable, set[str]] = defaultdict(set)
        self._differentiated: set[Hashable] = set()

    def is_due(self, function: Any, signature: Hashable) -> bool:
        """For calls 1 to 4, 8, 16 and so on, because inputs drift as a program runs."""
        counts = self._counts[_identity(function)]
        if signature not in counts and len(counts) >= _MAX_SIGNATURES:
            signature = None
        counts[signature] += 1
        return counts[signature] <= 4 or counts[signature].bit_count() == 1

    def awaits_derivative(self, function: Any) -> bool:
        return _identity(function) not in self._differentiated

    def run(self, function: Any, rule: str, order: int, samples: list[Sample], check: Check,
            needs: Sequence[bool] = ()) -> None:
        code = users_code(function, rule)
        wrong = self._wrong[_identity(function)]
        if rule != "vmap":
            self._differentiated.add(_identity(function))
        # A second derivative may pass through any of the function's rules.
        if not code or rule in wrong or (order > 1 and wrong):
            return

        def judge() -> tuple[Verdict, int]:
            try:
                with silence(), torch.no_grad():
                    others = [arg for arg in samples[0].args if not isinstance(arg, torch.Tensor)]
                    replay = Replay(function, rule, needs, State([function, *others]))
                    return _judge(replay, samples, check), replay.returned_at
            except Exception as error:
                return unknown(error), 0

        verdict, offset = self._recorder.aside(judge)
        if verdict.outcome == WRONG:
            wrong.add(rule)
        facts = json.dumps({"rule": rule, "order": order, **verdict.facts})
        self._recorder.note(function.__name__, verdict.outcome, facts, (code, offset),
                            list(verdict.tensors))
