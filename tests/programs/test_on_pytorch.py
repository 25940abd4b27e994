"""`husk record --pytorch`, on each PyTorch that the tests are given."""
import json
import os
import re

import numpy
from support import HERE, PYTORCHES, HuskTest, PyTorchTest

WATCHED = sorted(HERE.glob("watched/*.py"))
OTHERS = [next(iter(sorted(HERE.glob(f"{folder}/*.py"))))
          for folder in ("core", "functions", "mutation", "models", "graphs")]


class Watching(PyTorchTest):
    def check_descent(self, trace):
        self.assertEqual(self.rows("""
            SELECT kind, events.level, transform, line, tensors.shape FROM events
            JOIN operands ON event = events.id AND role = 'in' JOIN tensors ON tensors.id = tensor
            WHERE name = 'sin' AND kind != 'backward' ORDER BY events.id
        """, trace), [
            ("call", None, None, 6, "[4]"), ("dispatch", 3, "grad", 6, "[4]"),
            ("dispatch", 2, "vmap", 6, "[4]"), ("dispatch", 1, "vmap", 6, "[3,4]"),
            ("kernel", None, None, 6, "[2,3,4]")])
        self.assertEqual(self.rows("SELECT name, line FROM events WHERE kind = 'backward'", trace),
                         [("sum", 6), ("sin", 6)])
        self.assertEqual(self.rows("SELECT api, function, batch_size FROM transforms", trace),
                         [("vmap", "vmap(grad(f))", 2), ("vmap", "grad(f)", 3),
                          ("grad", "f", None)])
        [(tensor,)] = self.rows("""SELECT tensor FROM events JOIN operands ON event = id
                                   WHERE kind = 'call' AND name = 'sin' AND role = 'in'""", trace)
        self.husk("tensor", trace, tensor, "--lane", "1,2", "-o", "lane.npy")
        self.assertEqual(numpy.load(self.folder / "lane.npy").tolist(), [20, 21, 22, 23])

    def check_holdings(self, trace):
        dtypes = "float16", "bfloat16", "complex64", "int8", "uint8", "int16"
        self.assertEqual(self.rows("""
            SELECT dtype, min, max FROM tensors JOIN events ON events.id = made_by
            WHERE name = 'mul' AND line = 6""", trace), [(dtype, 0, 4) for dtype in dtypes])
        self.assertEqual(self.rows("""
            SELECT device, shape FROM tensors JOIN events ON events.id = made_by
            WHERE name = 'neg'""", trace), [("cpu (sparse_coo)", "[2,2]"), ("meta", "[2]")])
        self.assertEqual(self.rows("""SELECT count(*) FROM events WHERE name = 'cos'
                                      AND kind = 'dispatch' GROUP BY thread""", trace), [(50,)] * 3)

    def check_python_kernels(self, trace):
        self.assertEqual(self.rows("""
            SELECT inner.name, inner.line FROM events AS inner
            JOIN events AS outer ON outer.id = inner.parent
            WHERE inner.kind = 'call' AND outer.kind = 'kernel' ORDER BY inner.id
        """, trace), [("pow", 7), ("exp", 12), ("neg", 12)])
        self.assertEqual(self.rows("""
            SELECT DISTINCT min, max FROM events JOIN operands ON event = events.id
            JOIN tensors ON tensors.id = tensor WHERE name = 'lift_fresh'""", trace), [(2, 2)])

    def test_programs_do_the_same_and_leave_their_traces(self):
        for number, python in enumerate(PYTORCHES):
            with self.subTest(python=python):
                plain = self.record_many(python, WATCHED + OTHERS, f"plain{number}", UNWATCHED="1")
                for name, run in self.record_many(python, WATCHED + OTHERS, f"{number}").items():
                    self.assertEqual(run, plain[name], name)
                self.check_descent(f"{number}/descent.husk")
                self.check_holdings(f"{number}/holdings.husk")
                self.check_python_kernels(f"{number}/python_kernels.husk")
                self.assertIn(("torch.compile",), self.rows(
                    "SELECT name FROM events WHERE kind = 'scope'", f"{number}/compiled.husk"))
                self.assertEqual(self.rows("SELECT class, cause, fatal, line FROM errors",
                                           f"{number}/caught.husk"),
                                 [("RuntimeError", None, 0, 4), ("ValueError", "bad-dims", 1, 8)])


class Launching(PyTorchTest):
    def test_a_script_sets_up_pytorch_itself_and_ends_as_it_would(self):
        (self.folder / "script.py").write_text(
            "import os, sys\n"
            "print('torch' in sys.modules, '_husk' in sys.modules, sys.argv[1:])\n"
            "os.environ['OMP_NUM_THREADS'] = '1'\n"
            "import torch\n"
            "print(torch.get_num_threads())\n"
            "torch.vmap(lambda x: x.item())(torch.ones(2))\n")
        for python in PYTORCHES:
            plain = self.run_command(python, "script.py", "-a", status=1)
            done = self.record_on(python, "script.py", "-a", status=1)
            self.assertEqual(done.stdout, plain.stdout)
            self.assertEqual(re.sub(r"(?m)^husk: .*\n", "", done.stderr), plain.stderr)
            self.assertEqual(self.rows("SELECT value FROM info WHERE key = 'recorder'"),
                             [("pytorch",)])

    def test_pytest_runs_as_a_module(self):
        (self.folder / "test_it.py").write_text(
            "import torch\n"
            "def test_sine():\n"
            "    assert torch.vmap(torch.sin)(torch.ones(2)).all()\n")
        done = self.record_on(PYTORCHES[-1], "-m", "pytest", "-q", "test_it.py")
        self.assertIn("1 passed", done.stdout)
        self.assertEqual(self.rows("SELECT function, line FROM events WHERE kind = 'transform'",
                                   "pytest.husk"), [("test_sine", 3)])

    def write_workers(self):
        return self.write("""
            import multiprocessing
            def work(size):
                torch.ones(size).tan()
            if __name__ == "__main__":
                for size, method in (2, "fork"), (3, "spawn"):
                    child = multiprocessing.get_context(method).Process(target=work, args=(size,))
                    child.start()
                    child.join()
                work(1)
        """)

    def sizes_by_trace(self):
        sql = """SELECT shape FROM tensors JOIN events ON events.id = made_by WHERE name = 'tan'
                 AND (SELECT value FROM info WHERE key = 'state') = 'complete'"""
        return {trace.name: [json.loads(shape)[0] for shape, in self.rows(sql, trace)]
                for trace in self.folder.glob("*.husk*")}

    def test_workers_do_not_harm_the_trace(self):
        self.record_on(PYTORCHES[0], self.write_workers())
        self.assertEqual(self.sizes_by_trace(), {"script.husk": [1]})

    def test_each_process_gets_a_file_from_a_pattern(self):
        self.record_on(PYTORCHES[-1], "-o", "rank%r.husk", self.write_workers(),
                       variables={"RANK": "7"})
        found = sorted((sizes, re.sub(r"-\d+", "-PID", name))
                       for name, sizes in self.sizes_by_trace().items())
        self.assertEqual(found, [([1], "rank7.husk"), ([2], "rank7-PID.husk"),
                                 ([3], "rank7-PID.husk")])

    def test_without_a_compiler_nothing_runs(self):
        done = self.record_on(PYTORCHES[-1], self.write("print('ran')"), status=2,
                              variables={"CXX": "no-such-c++", "XDG_CACHE_HOME": str(self.folder)})
        self.assertEqual(done.stdout, "")
        self.assertIn("there is no C++ compiler named no-such-c++", done.stderr)
        self.assertFalse((self.folder / "script.husk").exists())


class Refusing(HuskTest):
    def refusal(self):
        done = self.husk("record", "--pytorch", self.write("print('ran')"), status=2,
                         env=os.environ | {"XDG_CACHE_HOME": str(self.folder)})
        self.assertEqual(done.stdout, "")
        return done.stderr

    def test_a_python_without_pytorch(self):
        self.assertIn("has no PyTorch", self.refusal())

    def test_a_pytorch_in_which_the_hooks_do_not_hold(self):
        (self.folder / "torch.py").write_text("__version__ = '9.0'\n")
        self.assertIn("hooks do not hold in PyTorch 9.0", self.refusal())


class Patterns(HuskTest):
    def test_the_engine_fills_in_pid_and_rank_too(self):
        pid = self.husk("record", "-o", "%%p-%r-%p.husk",
                        self.write("import os; print(os.getpid())")).stdout.strip()
        self.assertTrue((self.folder / f"%p-0-{pid}.husk").exists())
        self.husk("record", self.write("pass", name="100%real.py"))
        self.assertTrue((self.folder / "100%real.husk").exists())
