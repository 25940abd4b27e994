"""The commands on real recordings. Expected values are NumPy's, lane by lane."""
import os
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
IMPORTS = "import torch\nfrom torch.func import grad, jvp, vmap\n"

NESTED = """
    def f(x):
        y = torch.sin(x)
        return y.sum()

    xs = torch.arange(30.0).reshape(2, 5, 3)
    slopes = vmap(vmap(grad(f), in_dims=1), in_dims=1, chunk_size=CHUNK)(xs)
"""
XS = np.arange(30, dtype=np.float32).reshape(2, 5, 3)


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


if __name__ == "__main__":
    unittest.main()
