"""Programs print the same on the engine as on the PyTorch that HUSK_PYTORCH names."""
from outputs import differences
from support import HERE, PYTORCHES, ROOT, PyTorchTest

BEYOND_PYTORCH = {
    ROOT / "examples/branches_by_lane.py",  # it has control flow under grad
    ROOT / "examples/flex_attention.py",  # PyTorch has no backward for it on a CPU
}


class PyTorch(PyTorchTest):
    def test_values_exceptions_and_printing(self):
        examples = set(ROOT.glob("examples/*.py")) - BEYOND_PYTORCH
        programs = sorted([*HERE.glob("compared/[!_]*.py"), *examples])
        theirs = self.record_many(PYTORCHES[0], programs, "theirs", UNWATCHED="1")
        for program in programs:
            with self.subTest(program.name):
                ours, expected = self.husk("record", program).stdout, theirs[program.stem]
                self.assertIsNone(expected["raised"])
                self.assertEqual(differences(ours, expected["printed"]), [])
                if program.name == "printing.py":
                    self.assertEqual(ours, expected["printed"])
