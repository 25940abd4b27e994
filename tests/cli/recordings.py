"""The commands on real recordings. Expected values are NumPy's, lane by lane."""
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import textwrap
import unittest
from contextlib import closing
from pathlib import Path
from sqlite3 import connect

import numpy as np

HUSK = os.environ["HUSK"]
IMPORTS = "import torch\nfrom torch.func import *\n"

NESTED = """
    def f(x):
        y = torch.sin(x)
        return y.sum()

    xs = torch.arange(30.0).reshape(2, 5, 3)
    slopes = vmap(vmap(grad(f), in_dims=1), in_dims=1, chunk_size=CHUNK)(xs)
"""
XS = np.arange(30, dtype=np.float32).reshape(2, 5, 3)

WRITES = """
    def f(x):
        y = x * 1
        row = y[0]
        row.mul_(10)
        return (y * y).sum()

    TRANSFORM(f)(torch.arange(1.0, 5.0).reshape(2, 2))
"""
WRITTEN = np.array([[10, 20], [3, 4]], dtype=np.float32)

CUSTOM = """
    class Cube(torch.autograd.Function):
        generate_vmap_rule = True

        @staticmethod
        def forward(x):
            square = x * x
            return square * x

        @staticmethod
        def setup_context(ctx, inputs, output):
            ctx.save_for_backward(inputs[0])

        @staticmethod
        def backward(ctx, seed):
            slope = 3 * ctx.saved_tensors[0] ** 2
            return seed * slope

    def f(x):
        cube = Cube.apply(x)
        return cube.sum()

    vmap(grad(f))(torch.ones(3, 2))
"""


class Recordings(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.trace = self.folder / "program.husk"

    def husk(self, *words, status=0, stdin=""):
        done = subprocess.run([HUSK, *map(str, words)], cwd=self.folder, input=stdin,
                              capture_output=True, encoding="utf-8")
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout

    def record(self, program, status=0):
        (self.folder / "program.py").write_text(IMPORTS + textwrap.dedent(program))
        self.husk("record", "--python", sys.executable, "program.py", status=status)

    def results_of(self, kind, name):
        with closing(connect(self.trace)) as trace:
            return [tensor for tensor, in trace.execute(
                "SELECT tensor FROM events JOIN operands ON event = id"
                " WHERE kind = ? AND name = ? AND role = 'out' ORDER BY id", (kind, name))]

    def step(self, commands):
        return self.husk("step", self.trace, stdin=commands.replace("; ", "\n"))

    def report(self, last):
        return self.husk("export", self.trace, "--format=report", f"--events=1-{last}", "-o", "-")

    def linked(self, drawing, word):
        return re.search(rf"{word} #(\d+)", drawing)[1]

    def expect_value(self, tensor, options, expected):
        self.husk("tensor", self.trace, tensor, *options.split(), "-o", "value.npy")
        self.expect_close(np.load(self.folder / "value.npy"), expected)

    def expect_close(self, array, expected):
        self.assertEqual((array.shape, array.dtype), (expected.shape, expected.dtype))
        np.testing.assert_allclose(array, expected, rtol=1e-6)

    def test_a_lane_is_what_the_code_saw_from_any_ring(self):
        self.record(NESTED.replace("CHUNK", "None"))
        for tensor in self.results_of("call", "sin") + self.results_of("kernel", "sin"):
            for i, j in ((0, 0), (4, 1), (2, 2)):
                self.expect_value(tensor, f"--lane {i},{j}", np.sin(XS[:, i, j]))

    def test_lanes_count_across_chunks(self):
        self.record(NESTED.replace("CHUNK", "2"))
        chunks = self.results_of("call", "sin")
        for i in range(5):
            self.expect_value(chunks[i // 2], f"--lane {i},1", np.sin(XS[:, i, 1]))
        self.husk("tensor", self.trace, chunks[0], "--lane", "2,1", status=2)

    def test_peeling_uncovers_one_batch_axis_at_a_time(self):
        self.record(NESTED.replace("CHUNK", "None"))
        x = self.results_of("wrap", "wrap")[-1]
        self.expect_value(x, "", XS)
        self.expect_value(x, "--peel 1 --lane 3,2", XS[:, 3, 2])
        self.expect_value(x, "--peel 2 --lane 3,2", XS[:, 3, :])

    def test_an_npz_names_arrays_after_their_variables(self):
        self.record(NESTED.replace("CHUNK", "None"))
        self.husk("export", self.trace, "--format", "npz", "-o", "all.npz")
        with np.load(self.folder / "all.npz") as arrays:
            named = {key.partition("_")[2]: array for key, array in arrays.items()}
        self.expect_close(named["xs"], XS)
        self.expect_close(named["slopes"], np.cos(XS).transpose(1, 2, 0))

    def test_a_chunk_is_not_named_after_the_whole(self):
        self.record(NESTED.replace("CHUNK", "2"))
        for tensor in self.results_of("transform", "vmap"):
            self.assertNotIn(", slopes,", self.husk("tensor", self.trace, tensor))

    def test_a_tangent_is_one_id_away(self):
        self.record("jvp(torch.sin, (torch.arange(3.0),), (torch.full((3,), 2.0),))")
        drawing = self.husk("tensor", self.trace, self.results_of("call", "sin")[0])
        tangent = drawing.partition("tangent #")[2].split()[0]
        self.expect_value(tangent, "", 2 * np.cos(np.arange(3, dtype=np.float32)))

    def test_each_level_moves_its_batch_into_the_shape(self):
        self.record(NESTED.replace("CHUNK", "None"))
        rows = [row for row in self.husk("show", self.trace).splitlines() if " sin(#" in row]
        shapes = [row[row.index("f32"):row.index(")")] for row in rows]
        self.assertEqual(shapes[:4], ["f32[v1 v2 | 2]"] * 3 + ["f32[v1 | 2, v2:3]"])
        self.assertRegex(shapes[4], r"f32\[(v1:5, 2|2, v1:5), v2:3]")

    def test_tells_a_caught_error_from_the_fatal_one(self):
        self.record("""
            try:
                vmap(lambda x: x.item())(torch.ones(3))
            except RuntimeError:
                vmap(lambda x: 1 / 0)(torch.ones(3))
        """, status=1)
        tree = self.husk("show", self.trace)
        self.assertIn("not fatal  RuntimeError", tree)
        self.assertIn("│ ZeroDivisionError", tree)
        self.assertIn("Ended in  ZeroDivisionError", self.husk("info", self.trace))

    def test_says_that_a_tensor_outlived_its_level(self):
        self.record("""
            kept = []
            vmap(lambda x: kept.append(x) or x)(torch.ones(3))
            kept[0] + 1
        """, status=1)
        ended = "Batched, axis 0; its level has ended"
        self.assertIn(ended, self.husk("export", self.trace, "--format", "report", "-o", "-"))
        self.assertIn(ended, self.husk("step", self.trace, stdin="back\ntensor in\n"))
        self.assertNotIn(ended, self.husk("step", self.trace, stdin="back find wrap\ntensor\n"))

    def test_marks_the_calls_that_a_transform_made(self):
        self.record("grad(torch.sin)(torch.ones(()))")
        rows = self.husk("show", self.trace).splitlines()
        self.assertEqual([row.split()[2].partition("(")[0] for row in rows if "internal" in row],
                         ["ones_like"])

    def test_an_interrupt_is_where_a_run_stops(self):
        self.record("""
            import signal
            vmap(lambda x: signal.raise_signal(signal.SIGINT))(torch.ones(3))
        """, status=-signal.SIGINT)
        steps = self.husk("step", self.trace, stdin="run\nstack\n")
        self.assertRegex(steps, r"(?s)KeyboardInterrupt.*vmap 1 +vmap\(<lambda>\)")

    def test_an_alias_of_a_write_keeps_its_name_and_its_earlier_value(self):
        for transform in ("grad", "functionalize", ""):
            self.record(WRITES.replace("TRANSFORM", transform))
            drawing = self.step("find mul_; over; tensor in")
            self.assertRegex(drawing, r", y, was #\d+ before. Written by mul_ in")
            self.expect_value(self.linked(drawing, "Tensor"), "", WRITTEN)
            self.expect_value(self.linked(drawing, "was"), "", WRITTEN / np.float32([[10], [1]]))

    def test_a_written_view_gets_its_own_gradient_and_not_that_of_its_base(self):
        self.record(WRITES.replace("TRANSFORM", "grad"))
        drawing = self.husk("tensor", self.trace, self.results_of("call", "mul_")[0])
        self.expect_value(self.linked(drawing, "gradient"), "", 2 * WRITTEN[0])

    def test_says_what_functionalize_made_of_a_write(self):
        self.record(WRITES.replace("TRANSFORM", "functionalize"))
        self.assertIn("rewritten as mul, select_scatter", self.husk("show", self.trace))
        self.assertRegex(self.step("find mul_; stack"), r"kernel +receives mul\(")
        self.assertIn("row.mul_(10)    # row: f32[2]", self.step("find mul_; source"))
        event = re.findall(r"(?m)^(\d+)  mul_", self.step("find mul_"))[0]
        report = self.report(event)
        self.assertIn("sends down mul, select_scatter", report)
        self.assertIn("Written by mul_", report)

    def test_a_custom_functions_methods_are_the_users_code(self):
        self.record(CUSTOM)
        lines = re.findall(r"program.py:\d+  (.*)", self.step("find Cube" + "; line" * 7))
        self.assertEqual(lines[1:], [
            "cube = Cube.apply(x)", "square = x * x", "return square * x", "return cube.sum()",
            "return cube.sum()", "cube = Cube.apply(x)", "slope = 3 * ctx.saved_tensors[0] ** 2",
            "return seed * slope"])
        self.assertIn(", slope, made by mul", self.step("find slope; tensor"))
        self.assertIn("backward of Cube", self.step("find square; partner"))
        self.assertRegex(self.step("find Cube; stack"),
                         r"(?s)grad 2 .*own backward, saves 1 tensor.*vmap 1 .*vmap rule.*"
                         r"kernel .*own forward")

    def test_plain_autograd_has_a_label_gradients_and_tangents(self):
        self.record("""
            from torch.autograd import forward_ad
            h = torch.ones(2, requires_grad=True).sin()
            (h * 3).sum().backward()
            with forward_ad.dual_level():
                forward_ad.make_dual(torch.zeros(2), torch.full((2,), 5.0)).exp()
        """)
        self.assertIn("autograd  backward of sin", self.husk("show", self.trace))
        self.assertRegex(self.step("find sin; stack"), r"(?s)autograd +receives sin.*kernel ")
        for op, link, value in (("sin", "gradient", 3), ("exp", "tangent", 5)):
            drawing = self.husk("tensor", self.trace, self.results_of("call", op)[0])
            self.expect_value(self.linked(drawing, link), "", np.full(2, value, np.float32))

    def test_names_the_module_that_an_op_ran_in(self):
        self.record("""
            net = torch.nn.Sequential(torch.nn.Tanh(), torch.nn.Sigmoid())
            y = net(torch.ones(2))
        """)
        self.assertNotIn(", y,", self.step("find tanh; tensor"))
        self.assertIn(", y,", self.step("find sigmoid; tensor"))
        module = "1 (Sigmoid)"
        self.assertRegex(self.husk("show", self.trace), r"# in 1 \(Sigmoid\)\n *\d+  sigmoid")
        found = re.search(r"(\d+)  sigmoid", self.step("find 1 (Sig"))
        self.assertIn(module, self.report(found[1]))
        events = json.loads(self.husk("show", self.trace, "--json"))["events"]
        self.assertEqual(events[-1]["module"], module)
        self.husk("export", self.trace, "--format", "perfetto", "-o", "timeline.json")
        timeline = json.loads((self.folder / "timeline.json").read_text())
        self.assertEqual(timeline["traceEvents"][-1]["args"]["module"], module)

    def test_a_result_put_together_afterwards_is_named_unless_it_is_one_of_several(self):
        self.record("""
            x = torch.ones(2, 3)
            a = jacrev(torch.sin)(x)
            b = jacfwd(torch.sum)(x)
            c = hessian(lambda x: x.sin().sum())(x[0])
            d = vmap(torch.sin, chunk_size=1)(x)
            e = jacrev(torch.sin, chunk_size=4)(x)
        """)
        self.assertEqual(re.findall(r"# (\w: .*)", self.step("run; source"))[-5:], [
            "a: f32[2, 3, 2, 3]", "b: f32[2, 3]", "c: f32[3, 3]", "d: f32[2, 3]",
            "e: f32[2, 3, 2, 3]"])
        self.record("""
            x = torch.ones(2, 3)
            a = jacrev(torch.mul, argnums=(0, 1))(x, x)
            b = jacfwd(torch.mul, argnums=(0, 1))(x, x)
            c = jacrev(lambda x: (x.sin(), x.cos()))(x)
            d = jacfwd(lambda x: (x.sin(), x.cos()))(x)
            e = vmap(lambda x: (x.sin(), x.cos()), chunk_size=1)(x)
        """)
        self.assertNotRegex(self.step("run; source"), r"\(x(, x)?\) +#")

    def test_a_constant_under_grad_is_only_lifted(self):
        self.record("grad(lambda x: (x * torch.arange(2.0).exp()).sum())(torch.ones(2))")
        self.assertIn("Only lifted", self.step("find exp; tensor"))
        self.assertIn("Tracks gradients", self.step("find mul; tensor"))

    def test_a_meta_tensor_has_no_elements(self):
        self.record("torch.ones(3).to('meta').sin()")
        self.assertIn("on the meta device", self.step("find sin; tensor"))


if __name__ == "__main__":
    unittest.main()
