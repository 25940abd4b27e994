"""At each of the user's calls, the engine has the levels, wrappers and values that PyTorch has."""
import collections
import contextlib
import json
import os
import sqlite3
import unittest
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from support import HERE, HUSK, HuskTest

PYTORCH = os.environ.get("HUSK_PYTORCH")
RUN_ALL = """\
import runpy, sys
for program in sys.argv[1:]:
    runpy.run_path(program, run_name="__main__")
"""

# The recorders make these calls by other names or in other numbers. `husk diff` covers them.
SPELLED_OTHERWISE = {
    "empty", "to", "detach_",  # inside torch.tensor
    "resolve_conj", "resolve_neg", "tolist", "item", "is_nonzero", "manual_seed", "print", "numpy",
    "allclose", "isclose", "equal", "eq", "all", "numpy_T", "permute",
}

Place = tuple[str, int, str]  # file, line and op
Ring = tuple[str | None, int | None, str, str]  # wrapper, level, dtype and shape


class Call(NamedTuple):
    levels: list[tuple[int, str]] | None  # None if it raised: the engine refuses before any level
    inputs: list[list[Ring]]
    outputs: list[list[Ring]]
    values: list[np.ndarray]


def rings_of(trace: sqlite3.Connection, tensor: int) -> list[Ring]:
    """The sizes of batch axes stay out of it, since a batching rule may put them anywhere."""
    rings: list[Ring] = []
    while tensor:
        wrapper, level, dtype, shape, tensor = trace.execute(
            "SELECT wrapper, level, dtype, shape, inner_id FROM tensors WHERE id = ?",
            [tensor]).fetchone()
        rings.append((wrapper, level, dtype, "" if rings else str(json.loads(shape))))
    return rings


def value_of(trace: sqlite3.Connection, tensor: int) -> np.ndarray:
    """Its batch axes come first, outermost level first."""
    batch_dim, inner, dtype, shape, strides, offset, data = trace.execute(
        "SELECT batch_dim, inner_id, dtype, shape, strides, ifnull(offset, 0), bytes FROM tensor"
        " JOIN layout ON layout.id = layout LEFT JOIN value ON value.id = value"
        " WHERE tensor.id = ?", [tensor]).fetchone()
    sizes = json.loads(shape)
    if inner:
        value = value_of(trace, inner)
        own = value.ndim - len(sizes) - 1
        return value if batch_dim is None else np.moveaxis(value, own + batch_dim, own)
    if 0 in sizes:
        return np.empty(sizes, dtype)
    flat = np.frombuffer(data, dtype)[offset:]
    return np.lib.stride_tricks.as_strided(
        flat, sizes, [stride * flat.itemsize for stride in json.loads(strides)])


def call_of(trace: sqlite3.Connection, event: int, last: int) -> Call:
    levels = trace.execute(
        "SELECT DISTINCT level, transform FROM events WHERE id BETWEEN ? AND ?"
        " AND kind = 'dispatch' AND level ORDER BY level DESC", [event, last]).fetchall()
    inputs, outputs = (
        [tensor for tensor, in trace.execute(
            "SELECT tensor FROM operands WHERE event = ? AND role = ? ORDER BY position",
            [event, role])] for role in ("in", "out"))
    raised = trace.execute("SELECT 1 FROM errors WHERE event BETWEEN ? AND ?", [event, last])
    return Call(None if raised.fetchone() else levels,
                [rings_of(trace, tensor) for tensor in inputs],
                [rings_of(trace, tensor) for tensor in outputs],
                [value_of(trace, tensor) for tensor in outputs])


def calls_in(path: Path) -> dict[Place, list[Call]]:
    calls = collections.defaultdict(list)
    with contextlib.closing(sqlite3.connect(path)) as trace:
        for event, last, file, line, name in trace.execute(
                "SELECT id, last, file, line, name FROM events"
                " WHERE kind = 'call' AND action IS NOT 'internal'").fetchall():
            call = call_of(trace, event, last)
            if name == "lift_fresh":  # on PyTorch its input is its output, and is left out
                call = call._replace(inputs=[])
            calls[Path(file).name, line, name].append(call)
    return calls


def mismatches(ours: Call, theirs: Call) -> Iterable[str]:
    for field in ("levels", "inputs", "outputs"):
        if getattr(ours, field) != getattr(theirs, field):
            yield f"{field}: {getattr(ours, field)} against {getattr(theirs, field)}"
    for a, b in zip(ours.values, theirs.values):
        if a.shape != b.shape or not np.allclose(a, b, rtol=1e-5, atol=1e-6, equal_nan=True):
            yield f"values: {a} against {b}"


def compare(engine: Path, pytorch: Path) -> tuple[int, list[str]]:
    """Returns the number of calls compared, and what is wrong."""
    ours, theirs = calls_in(engine), calls_in(pytorch)
    count, wrong = 0, []
    for place in sorted({*ours, *theirs}):
        if len(ours[place]) == len(theirs[place]):
            count += len(ours[place])
            wrong += [f"{place} {mismatch}" for pair in zip(ours[place], theirs[place])
                      for mismatch in mismatches(*pair)]
        elif place[2] not in SPELLED_OTHERWISE:
            wrong.append(f"{place}: {len(ours[place])} calls against {len(theirs[place])}")
    return count, wrong


@unittest.skipUnless(PYTORCH, "needs ./dev test --pytorch")
class Recorders(HuskTest):
    def test_core_programs(self) -> None:
        (self.folder / "all.py").write_text(RUN_ALL)
        large = self.write("torch.tensor([0.5] * 50000) * 2")
        words = ["all.py", large, *sorted(HERE.glob("core/*.py"))]
        self.husk("record", "-o", "engine.husk", *words)
        self.run_command(HUSK, "record", "--pytorch", "--python", PYTORCH, "-o", "pytorch.husk",
                         *words)

        count, wrong = compare(self.folder / "engine.husk", self.folder / "pytorch.husk")
        self.assertEqual(wrong, [])
        self.assertGreater(count, 1000)
        self.husk("diff", "engine.husk", "pytorch.husk")
