"""`husk export --format repro` writes scripts that show a program's fault on stock PyTorch."""
import ast
import contextlib
import json
import os
import re
import sqlite3
from pathlib import Path

from repro_judge import tensors_in, why_unlike
from support import HERE, PYTORCHES, HuskTest, PyTorchTest

OWN = sorted(HERE.glob("repros/*.py"))
FAULTS = [path for path in sorted(HERE.glob("faults/*.py")) if "# blame" in path.read_text()]

# All of faults/ take a minute or two on PyTorch, so by default only these of them run there.
SAMPLE = """arm_tip_jacobian mixer_with_optional_weights old_style_gradient_reversal
    running_total_of_columns""".split()

# Three are refused. The last has `out=`, which the engine records as a copy, with another error.
BEYOND_REACH = """pytorch/indices_as_a_list.py engine/scan_carry_grows.py
    pytorch/scan_carry_grows.py engine/sum_into_a_buffer.py""".split()

ENTROPY = """
    def entropy(counts, unused):
        beside = torch.cosh(counts)
        shares = counts / counts.sum()
        return (shares * torch.log(shares)).sum()
    sales = torch.tensor([[[11., 12], [13, 14], [15, 16]], [[21, 22], [0, 24], [25, 26]]])
    print(vmap(vmap(entropy))(sales, sales * 1000))
"""


def export(test: HuskTest, trace: str, *options: str, to: str = "repro.py") -> str:
    test.husk("export", trace, "--format", "repro", "-o", to, *options)
    return str((test.folder / to).read_text())


class OnEngine(HuskTest):
    def repro(self, *options: str) -> str:
        return export(self, "script.husk", *options)

    def refusal(self, *options: str) -> str:
        before = sorted(self.folder.iterdir())
        done = self.husk("export", "script.husk", "--format", "repro", "-o", "no.py", *options,
                         status=2)
        self.assertEqual(sorted(self.folder.iterdir()), before)
        return str(done.stderr)

    def change(self, *statements: str) -> None:
        with contextlib.closing(sqlite3.connect(self.folder / "script.husk")) as connection:
            connection.executescript(";".join(statements))

    def test_only_what_leads_there_is_kept_with_the_users_names(self) -> None:
        self.record(ENTROPY)
        script = self.repro()
        self.assertIn("vmap(vmap(entropy))(sales)", script)
        self.assertIn("    # at script.py:4: shares = counts / counts.sum()\n"
                      "    shares = counts / counts.sum()\n", script)
        self.assertNotRegex(script, "cosh|11000|import husk")
        self.assertIn("nan", self.husk("run", "repro.py").stdout)

    def test_a_lane_keeps_only_its_data(self) -> None:
        self.record(ENTROPY)
        self.assertIn("sales = torch.tensor([[[0.0, 24.0]]])\n", self.repro("--lane", "1,1"))
        self.assertIn("tensor([[nan]])", self.husk("run", "repro.py").stdout)
        self.assertIn("[[[21.0, 22.0], [0.0, 24.0], [25.0, 26.0]]]", self.repro("--lane", "1"))
        self.assertIn("vmap 2 has lanes 0 to 2", self.refusal("--lane", "1,3"))
        self.assertIn("under 2 vmap levels", self.refusal("--lane", "1,1,1"))

    def test_a_lane_is_refused_where_later_ops_use_them_all(self) -> None:
        self.record("print(grad(lambda x: vmap(torch.sqrt)(x) @ x)(torch.tensor([1.0, -1.0])))")
        self.assertIn("use all lanes", self.refusal("--lane", "1"))

    def test_large_data_lies_beside_the_script(self) -> None:
        self.record("print(vmap(lambda x: x.log())(torch.arange(2000.0).flip(0).roll(999)))")
        self.assertLess(len(self.repro()), 1000)
        self.assertIn("not finite in it: tensor([-inf])", self.husk("run", "repro.py").stdout)

    def test_no_source_leaves_out_lines_and_names(self) -> None:
        self.record(ENTROPY)
        self.assertNotRegex(self.repro("--no-source"), "shares|sales")

    def test_it_says_why_it_cannot_be_made(self) -> None:
        for text, why in {
            "print(torch.ones(1))": "has no finding",
            "raise KeyError(1)": "KeyError at script.py:2 was raised by Python code",
            "x = torch.zeros(1)\nfor _ in range(2):\n"
            "    print(vmap(lambda x: sum([x] * 5001).log())(x))": "more than 5,000 ops",
            "k = torch.rand(())\nclass Old(torch.autograd.Function):\n"
            "    forward = staticmethod(lambda ctx, x: x * k)\n"
            "vmap(Old.apply)(torch.ones(1))": "does not stand alone: that uses k",
        }.items():
            with self.subTest(why):
                self.record(text, status=None)
                self.assertIn(why, self.refusal())

    def test_it_needs_values(self) -> None:
        self.husk("record", "--values", "stats", self.write("""
            vmap(lambda x: x.item())(torch.ones(2))
        """), status=1)
        self.assertIn("--values", self.refusal())

    def test_text_from_the_trace_stays_text(self) -> None:
        self.record("print(vmap(lambda x: x.div(0, rounding_mode='floor'))(torch.ones(2)))")
        tail = ("'\"$0;@0;#\\' || char(13) || 'intruder()' || char(10) ||"
                " 'intruder() # coding: utf-7'")
        self.change(f"UPDATE source SET path = path || {tail},"
                    f" text = replace(text, 'print', {tail})",
                    f"UPDATE frame SET target = {tail}", f"UPDATE level SET function = {tail}",
                    f"UPDATE arguments SET json = json_replace(json, '$.rounding_mode', {tail},"
                    f" '$.name', {tail})")
        self.repro()
        tree = ast.parse((self.folder / "repro.py").read_bytes())
        self.assertNotIn("intruder",
                         [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)])
        self.assertIn('"$0;@0;#\\\rintruder()\nintruder() # coding: utf-7',
                      [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)])
        self.change("UPDATE op SET name = 'div(intruder())' WHERE name = 'div'")
        self.assertIn("PyTorch has no op", self.refusal())

    def test_a_damaged_trace_gives_a_script_or_a_message(self) -> None:
        self.husk("record", "-o", "script.husk", HERE / "repros/jacobian_inside_grad.py")
        whole = (self.folder / "script.husk").read_bytes()
        for damage in ("UPDATE event SET last = 1", "UPDATE event SET last = 1e9, parent = id",
                       "UPDATE event SET in0 = out0", "DELETE FROM more_operand",
                       "DELETE FROM level",
                       "UPDATE arguments SET json = '{\"argnums\": [9, [], -9], \"name\": 1}'",
                       "DELETE FROM event WHERE id % 3 = 0", "DELETE FROM tensor WHERE id % 5 = 0"):
            with self.subTest(damage):
                (self.folder / "script.husk").write_bytes(whole)
                self.change(damage)
                done = self.husk("export", "script.husk", "--format", "repro", "-o", "repro.py",
                                 status=None)
                self.assertIn(done.returncode, (0, 2), done.stderr)
                self.assertNotIn("CRITICAL", done.stderr)


class OnPyTorch(PyTorchTest):
    def test_scripts_from_both_recorders_show_the_fault(self) -> None:
        is_whole = "HUSK_ALL_REPROS" in os.environ
        programs = OWN + [path for path in FAULTS if is_whole or path.stem in SAMPLE]
        self.record_many(PYTORCHES[0], programs, "pytorch", CHECK="1")
        (self.folder / "engine").mkdir()
        scripts = {}
        for program in programs:
            self.husk("record", "--check", "-o", f"engine/{program.stem}.husk", program,
                      status=None)
            for recorder in "engine", "pytorch":
                script = f"{recorder}/{program.name}"
                if script not in BEYOND_REACH:
                    export(self, f"{recorder}/{program.stem}.husk", to=script)
                    scripts[script] = program

        self.run_command(PYTORCHES[0], HERE / "run_many.py", "outcomes.json", *programs, *scripts)
        outcomes = json.loads((self.folder / "outcomes.json").read_text())
        for script, program in scripts.items():
            with self.subTest(script):
                original, outcome = outcomes[str(program)], outcomes[script]
                self.assertIsNone(why_unlike(kind_in(program), original, outcome))
                if program in OWN and kind_in(program) == "non-finite":
                    self.expect_close(tensors_in(outcome["printed"]),
                                      tensors_in(original["printed"]))

    def test_a_graphs_primitives_are_written_as_pytorchs_ops(self) -> None:
        for op in "F.gelu(x)", "F.layer_norm(x, [2])", "torch.linalg.inv(x)", "x.cummax(0)[0]":
            with self.subTest(op):
                self.record(f"""
                    import torch.nn.functional as F
                    from torch.fx.experimental.proxy_tensor import make_fx
                    graph = make_fx(grad(lambda x: {op}.sin().sum()))(torch.eye(2))
                    print(graph(torch.tensor([[float("nan"), 2.], [3., 4.]])))
                """)
                export(self, "script.husk")
                self.assertIn("nan", self.run_command(PYTORCHES[0], "repro.py").stdout)

    def expect_close(self, shown: list[list[str]], expected: list[list[str]]) -> None:
        """The first tensor that the script prints is the first that the program does."""
        self.assertEqual(len(shown[0]), len(expected[0]))
        for one, other in zip(shown[0], expected[0]):
            if one != other:
                self.assertAlmostEqual(float(one), float(other),
                                       delta=1e-3 * (1 + abs(float(other))))


def kind_in(program: Path) -> str:
    return str(re.findall(r"# blame: ([\w-]+)", program.read_text())[0])
