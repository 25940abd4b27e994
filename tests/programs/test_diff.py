"""husk diff, on programs that are changed at a known place."""
import contextlib
import json
import os
import random
import shutil
import sqlite3
import subprocess
import textwrap
import unittest
from typing import Any, NamedTuple

from support import HUSK, ROOT, HuskTest

PYTORCH = os.environ.get("HUSK_PYTORCH")
PACKAGE = f"{ROOT}/engine/python:{os.environ['HUSK_BUILD']}/engine/python"
PRELUDE = """\
import torch, torch.nn.functional as F; from torch.func import *
torch.manual_seed(0); x, w, b = torch.randn(4, 3), torch.randn(3, 3), torch.randn(3)
"""
RECORD_ALL = """\
import contextlib, runpy, sys, husk
values, suffix, *programs = sys.argv[1:]
for program in programs:
    with contextlib.suppress(RuntimeError), husk.record(program[:-3] + suffix, values=values):
        runpy.run_path(program)
"""


class Case(NamedTuple):
    """In `text`, «a|b» is a in run A and b in run B. `#!` marks the line that is to be named."""
    text: str
    name: str | None = None
    kind: str = "values"
    lane: list[int] | None = None

    def program(self, run: int) -> str:
        first, *rest = textwrap.dedent(self.text).removeprefix("\n").split("«")
        for part in rest:
            choices, after = part.split("»")
            first += choices.split("|")[run] + after
        return PRELUDE + first


HARMLESS = {
    "moved": Case("«|# a comment\n\n»y = x.sin()«|  # more»\nprint(y)"),
    "swapped": Case("«p = x.sin()\nq = x.cos()|q = x.cos()\np = x.sin()»"),
    "renamed": Case("«y|z» = x.sin()\nprint(«y|z».sum())"),
    "printed": Case("y = x.sin()\n«|print(y.mean(), y.std())\n»z = y * 2\n«|print(z.max())»"),
    "looked_at": Case("y = x.sin()\n«|m = y.abs().max()\n»z = y * 2"),
    "copied": Case("y = x.sin()«|.clone().contiguous()»\nz = (y * 2)«|.clone()»"),
    "linear": Case(
        "print(vmap(grad(lambda r: «F.linear(r, w, b)|(r @ w.T + b)».tanh().sum()))(x))"),
    "split": Case("«y = (x * 2 + 1).exp()|h = x * 2\nh = h + 1\ny = h.exp()»\nprint(y)"),
    "factored": Case("y = «2 * (x + b)|x * 2 + b * 2»\nprint(y)"),
    "indexed": Case("print(«x[1, :2]|x[torch.tensor(1)][torch.arange(2)]» * 2)"),
    "in_place": Case("y = x.sin()\n«y = y + 1|y += 1»\nprint(y)"),
    "attention": Case("""
        q = x[None, None]
        y = «F.scaled_dot_product_attention(q, q, q)|(q @ q.mT / 3 ** 0.5).softmax(-1) @ q»
        print(y)"""),
    "attention_twice_derived": Case("""
        from torch.nn.attention import SDPBackend, sdpa_kernel
        q = x[None, None]
        with sdpa_kernel(SDPBackend.MATH):
            jvp(grad(lambda r: F.scaled_dot_product_attention(r, q, q).tanh().sum()), (q,), (q,))
        """),
    "optimisers": Case("""
        net = torch.nn.Sequential(*(torch.nn.Linear(3, 3) for _ in range(4)))
        for kind in torch.optim.Adam, torch.optim.AdamW, torch.optim.RMSprop:
            optimiser = kind(net.parameters())
            for _ in range(2):
                net(x).square().sum().backward()
                optimiser.step()"""),
    "chunked": Case("print(vmap(lambda r: r.sin().sum()«|, chunk_size=3»)(x))"),
    "rechunked": Case("print(jacrev(lambda r: r.sin() @ w, chunk_size=«5|7»)(x))"),
    "unset": Case("""
        junk = torch.full([4, 3], 7.0); del junk
        y = torch.empty(4, 3)
        for i in range(4):
            y[i] = x[i]
        print(y)"""),
    "rounded": Case("y = (x * «0.1|0.1000001»).double()\nprint(y.exp())"),
    "long_detour": Case("y = x.sin()\n«|for i in range(700): print((y + i).sum())\n»z = y * 2"),
    "both_fail": Case("y = x.sin()\ny @ y"),
}

DIFFERENT = {
    "constant": Case("«|\n\n»y = x.sin()\nz = y * «2|3» #!\nprint(z.sum())", "mul"),
    "after_detour": Case("y = x.sin()\n«|print(y * 3)\n»z = y * «2|3» #!", "mul"),
    "after_decomposition": Case(
        "y = «F.linear(x, w, b)|x @ w.T + b»\nz = y.pow(«2|4») #!\nprint(z)", "pow"),
    "op": Case("y = (x + 1).«sin|cos»() * 2 #!\nprint(y)", "sin", "ops"),
    "hidden_op": Case("y = x.«sin|cos»() > 5 #!", "sin", "ops"),
    "inserted": Case("y = x.sin()\n«|y = y * 2 #!\n»z = y.clone().exp()", "mul", "extra"),
    "removed": Case("y = x«.abs()|».exp() #!\nprint(y)", "abs", "extra"),
    "written": Case("«|x[2].add_(1) #!\n»y = x.exp()", "add_", "extra"),
    "appended": Case("y = x.sin()\n«|z = y * 2 #!»", "mul", "extra"),
    "more_steps": Case("for i in range(«2|3»):\n    x = x.sin() #!\nx.sum()", "sin", "extra"),
    "more_prints": Case("for i in range(«2|3»):\n    print(x + i) #!\nw.sum()", "add", "extra"),
    "shifted": Case("for i in «0, 1, 2|1, 2»:\n    x + i #!", "add"),
    "branch": Case(
        "flag = «0|1»\nif not flag:\n    y = x.sin() #!\nelse:\n    y = x.cos()\ny.sum()",
        "sin", "ops"),
    "shape": Case("y = x.sum(«0|1») #!", "sum", "shapes"),
    "dtype": Case("y = x.to(torch.«float64|int64») #!", "to", "dtypes"),
    "nan": Case("y = torch.full([2], float('«1|nan»')) #!", "full"),
    "lane": Case("""
        def f(r):
            return r.clamp(max=«99|8.5») #!
        vmap(vmap(f))(torch.arange(12.0).view(2, 3, 2))""", "clamp", lane=[1, 1]),
    "lane_of_chunk": Case("""
        def f(r):
            r = r.clamp(max=«99|4.5») #!
            return r * «2|3»
        vmap(f«|, chunk_size=2»)(torch.arange(6.0))""", "clamp", lane=[5]),
    "error": Case("y = x.sin()\nz = y @ «w|y» #!\nz.sum()", "matmul", "error"),
    "caught": Case("try:\n    x @ «w|x» #!\nexcept RuntimeError:\n    pass\nx.sum()", "matmul",
                   "error"),
    "detach": Case("""
        def f(r):
            s = r.sin()«|.detach()» #!
            return (s * r).sum()
        grad(f)(b)""", "detach", "extra"),
    "kink": Case("""
        def f(r):
            s = r * 3
            t = s.«relu()|maximum(torch.zeros(()))» #!
            return t.exp().sum()
        vmap(grad(f))(torch.tensor([[1.0, 2], [3, 0]]))""", "relu", lane=[1]),
    "kink_in_autograd": Case("""
        r = torch.tensor([1.0, 0], requires_grad=True)
        t = r.«relu()|maximum(torch.zeros(()))» #!
        t.exp().sum().backward()
        print(r.grad.tolist())""", "relu"),
    "kink_in_pullback": Case("""
        def f(r):
            t = r.«relu()|maximum(torch.zeros(()))» #!
            return t.exp()
        vjp(f, torch.zeros(3))[1](b)""", "relu"),
    "tangent": Case("""
        def f(r):
            t = r.«relu()|maximum(torch.zeros(()))» #!
            return t.exp()
        jvp(f, (torch.zeros(3),), (b,))""", "relu", "ops"),
    "custom_backward": Case("""
        class Twice(torch.autograd.Function):
            forward = staticmethod(lambda r: r * 2)
            setup_context = staticmethod(lambda ctx, inputs, output: None)
            backward = staticmethod(lambda ctx, g: g * «2|3») #!
        grad(lambda r: Twice.apply(r).sum())(b)""", "mul"),
    "in_branch": Case("""
        def small(r):
            return r * «2|3» #!
        vmap(lambda r: torch.cond(r > 1, lambda r: r + 1, small, (r,)))(torch.tensor([5.0, 0, 1]))
        """, "mul", lane=[2]),
}


def random_case(seed: int) -> Case:
    """A chain under two vmaps. B has harmless lines of its own, and one that changes one lane."""
    rng = random.Random(seed)
    harmless = [
        "r = «r.tanh()|(r * 2).sigmoid() * 2 - 1» + 2", "r = r.cos() + 2", "«|r = r.clone()»",
        "«|unused = r.square().sum()»", "«|# a remark»", "r = «F.linear(r, w)|(r @ w.T)».sin() + 2",
        "r = r«|.flip(0).flip(0)».exp().log()",
    ]
    number = rng.randrange(12)
    name, line = rng.choice([("eq", f"r = r + (t == «-1|{number}»)"),
                             ("ne", f"r = r * (t != «-1|{number}»)")])
    body = rng.choices(harmless, k=8)
    body.insert(rng.randrange(9), line + " #!")
    return Case("def f(r, t):\n" + "".join(f"    {line}\n" for line in body) +
                "    return r.sum()\n"
                "vmap(vmap(grad(f)))(torch.rand(3, 4, 3) + 1, torch.arange(12).view(3, 4))\n",
                name, lane=list(divmod(number, 4)))


class DiffTest(HuskTest):
    def record_all(self, cases: dict[str, Case], values: str = "all") -> None:
        for name, case in cases.items():
            for run in range(2):
                (self.folder / f"{name}-{'ab'[run]}.py").write_text(case.program(run))
        (self.folder / "all.py").write_text(RECORD_ALL)
        self.husk("run", "all.py", values, ".husk", *[f"{name}-{run}.py" for name in cases
                                                      for run in "ab"])

    def first(self, *words: str, status: int) -> Any:
        return json.loads(self.husk("diff", "--json", *words, status=status).stdout)["first"]

    def check(self, cases: dict[str, Case], suffix: str = ".husk") -> None:
        for name, case in cases.items():
            with self.subTest(name):
                traces = f"{name}-a.husk", f"{name}-b{suffix}"
                first = self.first(*traces, status=int(case.name is not None))
                backwards = self.first(*reversed(traces), status=int(case.name is not None))
                if case.name is None:
                    self.assertIsNone(first)
                    continue
                line = (self.folder / first["file"]).read_text().splitlines()[first["line"] - 1]
                self.assertEqual((line.endswith("#!"), first["name"], first["kind"], first["lane"]),
                                 (True, case.name, case.kind, case.lane), first)
                self.assertEqual(backwards["events"], first["events"][::-1])


class Engine(DiffTest):
    def test_harmless_changes(self) -> None:
        self.record_all(HARMLESS)
        self.check(HARMLESS)

    def test_changes(self) -> None:
        self.record_all(DIFFERENT)
        self.check(DIFFERENT)

    def test_random_changes(self) -> None:
        first, count = map(int, os.environ.get("HUSK_SEEDS", "0 30").split())
        cases = {f"seed{seed}": random_case(seed) for seed in range(first, first + count)}
        self.record_all(cases)
        self.check(cases)

    def test_text_has_both_lines_and_the_size(self) -> None:
        self.record_all({"lane": DIFFERENT["lane"]})
        text = self.husk("diff", "lane-a.husk", "lane-b.husk", status=1).stdout
        for part in ("in lane [1, 1]", "r.clamp(max=99)", "r.clamp(max=8.5)",
                     "3 of 12 elements differ, in 2 of 6 lanes, by up to 2.5",
                     "Element [1] of that lane is 9.0 in A and 8.5 in B"):
            self.assertIn(part, text)

    def test_tolerances(self) -> None:
        self.record_all({"near": Case("torch.ones(2) * «1|1.001»")})
        traces = "near-a.husk", "near-b.husk"
        self.assertAlmostEqual(self.first(*traces, status=1)["size"]["largest"], 0.001, places=6)
        self.first("--rtol", "2e-3", *traces, status=0)
        self.first("--rtol", "0", "--atol", "2e-3", *traces, status=0)
        for bad in ("-1", "nan", "1x", ""):
            self.assertIn("--atol", self.husk("diff", "--atol", bad, *traces, status=2).stderr)

    def test_statistics_stand_in_for_values(self) -> None:
        cases = {"constant": DIFFERENT["constant"], "linear": HARMLESS["linear"]}
        self.record_all(cases, "stats")
        self.check(cases)
        self.assertIn("Only statistics", self.husk("diff", "linear-a.husk", "linear-b.husk").stdout)

    def test_without_values(self) -> None:
        cases = {"constant": DIFFERENT["constant"]._replace(kind="arguments"),
                 "op": DIFFERENT["op"], "shape": DIFFERENT["shape"], "moved": HARMLESS["moved"]}
        self.record_all(cases, "none")
        self.check(cases)
        self.assertIn("no values", self.husk("diff", "moved-a.husk", "moved-b.husk").stdout)

    def test_without_source(self) -> None:
        cases = {"constant": DIFFERENT["constant"], "moved": HARMLESS["moved"]}
        self.record_all(cases)
        for name in cases:
            self.husk("export", f"{name}-b.husk", "--format=trace", "--no-source",
                      "-o", "bare.husk")
            self.first(f"{name}-a.husk", "bare.husk", status=int(name == "constant"))

    def test_long_runs(self) -> None:
        loop = "for i in range(6000):\n    y = x.sin() * («i|i + (i == %d)» + 1) #!"
        cases = {"early": Case(loop % 5, "mul"), "late": Case(loop % 4000, "mul"),
                 "never": Case(loop % -1)}
        self.record_all(cases)
        self.check(cases)

        with contextlib.closing(sqlite3.connect(self.folder / "never-b.husk")) as trace:
            trace.executescript("DELETE FROM tensor WHERE id = 9000")
        self.assertIn("damaged", self.husk("diff", "never-a.husk", "never-b.husk", status=2).stderr)

    def test_large_traces_which_two_threads_read(self) -> None:
        loop = ("ballast = torch.arange(5e6)\nfor i in range(3000):\n"
                "    y = «x.sin()|x.clone().sin()» * («i|i + (i == %d)» + 1) #!")
        cases = {"late": Case(loop % 2900, "mul"), "never": Case(loop % -1)}
        self.record_all(cases)
        self.assertGreater((self.folder / "late-a.husk").stat().st_size, 16 << 20)
        self.check(cases)

    def test_equal_bytes_under_other_views_differ(self) -> None:
        cases = {"strides": Case("y = w.permute(«0, 1|1, 0») #!", "permute"),
                 "offset": Case("y = w.select(0, «0|1») #!", "select")}
        self.record_all(cases)
        self.check(cases)

    def test_a_killed_run(self) -> None:
        case = Case("import os, time\ny = x.sin()\n«|time.sleep(0.3); os._exit(0)»\ny.cos() #!",
                    "cos", "cut-short")
        self.record_all({"killed": case})
        self.check({"killed": case})

    def test_damage_gives_a_message(self) -> None:
        self.record_all({"kink": DIFFERENT["kink"]})
        for damage, statuses in {
            "UPDATE tensor SET inner_id = id WHERE inner_id": {2},
            "DELETE FROM op WHERE name = 'relu' AND kind = 'call'": {1, 2},
            "DELETE FROM tensor WHERE id > 20": {2},
            "UPDATE value SET bytes = x'00'": {2},
            "DROP TABLE layout": {2},
            "UPDATE event SET last = 1e17, parent = id": {0, 1, 2},
            "UPDATE tensor SET made_by = 1; UPDATE level SET batch_size = 0": {0, 1, 2},
        }.items():
            shutil.copy(self.folder / "kink-a.husk", self.folder / "bad.husk")
            with contextlib.closing(sqlite3.connect(self.folder / "bad.husk")) as trace:
                trace.executescript(damage)
            done = subprocess.run([HUSK, "diff", "bad.husk", "kink-b.husk"], cwd=self.folder,
                                  capture_output=True, text=True, timeout=20)
            self.assertIn(done.returncode, statuses, damage)
            self.assertEqual("bad.husk is damaged" in done.stderr, done.returncode == 2, damage)


@unittest.skipUnless(PYTORCH, "needs ./dev test --pytorch")
class AgainstPyTorch(DiffTest):
    def test_the_engine_runs_a_and_pytorch_runs_b(self) -> None:
        cases = HARMLESS | DIFFERENT | {f"seed{seed}": random_case(seed) for seed in range(10)}
        del cases["in_branch"]  # starting PyTorch's compiler takes seconds
        del cases["more_prints"], cases["shifted"]  # between libraries, idle calls do not count
        self.record_all(cases)
        self.run_command(PYTORCH, "all.py", "all", ".pytorch", *[f"{name}-b.py" for name in cases],
                         env=os.environ | {"PYTHONPATH": PACKAGE})
        self.check(cases, ".pytorch")
