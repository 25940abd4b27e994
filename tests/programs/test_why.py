"""`husk why` blames the line that each program in faults/ marks, and nothing in the others."""
import json
import re
from pathlib import Path

from support import HERE, PYTORCHES, HuskTest, PyTorchTest

FAULTS = sorted(HERE.glob("faults/*.py"))


def blamed_in(program):
    """From `# blame: KIND [LANE]`."""
    for number, text in enumerate(program.read_text().splitlines(), 1):
        if mark := re.search(r"# blame: ([\w-]+) ?(\[.*\])?", text):
            return {"kind": mark[1], "file": program.name, "line": number} | (
                {"lane": json.loads(mark[2])} if mark[2] else {})
    return None


def why(test, trace):
    return json.loads(test.husk("why", "--json", trace).stdout)


def check_blame(test, program, trace):
    expected, found = blamed_in(program), why(test, trace)["findings"]
    if expected and found:
        first = found[0] | {"file": Path(found[0]["file"] or "").name}
        test.assertEqual({key: first[key] for key in expected}, expected, first["message"])
    else:
        test.assertEqual(found or None, expected)


class OnEngine(HuskTest):
    def test_each_fault_is_blamed_on_its_line(self):
        for program in FAULTS:
            with self.subTest(program.name):
                self.husk("record", "--check", "-o", "t.husk", program, status=None)
                check_blame(self, program, "t.husk")

    def test_record_ends_with_the_first_finding(self):
        done = self.record("""
            def f(x):
                out = torch.zeros(2)
                out += x
                return out
            vmap(f)(torch.ones(3, 2))
        """, status=1)
        self.assertRegex(done.stderr.splitlines()[-1],
                         r"^husk: script.py:3: add_ writes .* \(`husk why script.husk` explains\)$")
        self.assertRegex(self.husk("why", "script.husk").stdout,
                         r"(?s)^inplace-unbatched: .* 3 \| out = torch.zeros\(2\)\n +\| \^ zeros "
                         r".* 4 \| out \+= x\n.*= help: ")

    def test_unchecked_a_backward_that_returns_none_is_a_cut(self):
        self.husk("record", "-o", "t.husk", HERE / "faults/backward_returns_none.py")
        self.assertEqual([(each["kind"], each["line"]) for each in why(self, "t.husk")["findings"]],
                         [("zero-gradient", 25)])

    def test_a_healthy_run_ends_with_no_finding(self):
        self.assertEqual(self.record("torch.ones(1)").stderr, "husk: recorded script.husk\n")
        self.assertEqual(self.husk("why", "script.husk").stdout, "No findings.\n")

    def test_caught_errors_and_slow_fallbacks_are_notes(self):
        self.record("""
            for _ in range(3):
                try:
                    vmap(lambda x: x.item())(torch.ones(2))
                except RuntimeError:
                    pass
            vmap(torch.histc)(torch.ones(2, 3))
        """)
        found = why(self, "script.husk")
        self.assertEqual(found["findings"], [])
        self.assertEqual([(note["kind"], note["line"]) for note in found["notes"]],
                         [("data-dependent", 4), ("slow-fallback", 7)])
        self.assertIn("(3 times)", self.husk("why", "script.husk").stdout)

    def test_an_error_is_traced_through_a_finally_that_runs_ops(self):
        self.record("""
            wide = torch.ones(2, 3).t()
            try:
                torch.ones(2, 2) @ wide
            finally:
                torch.ones(1)
        """, status=1)
        found = why(self, "script.husk")
        self.assertEqual(([each["kind"] for each in found["findings"]], found["notes"]),
                         (["shape-mismatch"], []))

    def test_a_message_stays_text(self):
        self.record(r"raise ValueError('\x1b[2J \"é\" \\')", status=1)
        self.assertEqual(why(self, "script.husk")["findings"][0]["message"],
                         'ValueError: \x1b[2J "é" \\')
        self.assertNotIn("\x1b", self.husk("why", "script.husk").stdout)

    def test_errors_are_explained_without_values(self):
        for name in "planar_rotation_by_entries", "logistic_growth_history", "lazy_frequency_table":
            program = HERE / f"faults/{name}.py"
            with self.subTest(name):
                self.husk("record", "--values", "none", "-o", "t.husk", program, status=1)
                check_blame(self, program, "t.husk")


class OnPyTorch(PyTorchTest):
    def test_each_fault_is_blamed_on_its_line(self):
        for number, python in enumerate(PYTORCHES):
            programs = FAULTS[::4] if number else FAULTS  # an older PyTorch gets a sample
            self.record_many(python, programs, f"{number}", CHECK="1")
            for program in programs:
                with self.subTest(program.name, python=python):
                    check_blame(self, program, f"{number}/{program.stem}.husk")
