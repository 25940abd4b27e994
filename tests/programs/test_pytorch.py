"""Programs print the same on the engine as on the PyTorch that HUSK_PYTORCH names."""
import os
import unittest

from outputs import differences
from support import HERE, ROOT, HuskTest

PYTORCH = os.environ.get("HUSK_PYTORCH")
BEYOND_PYTORCH = {
    ROOT / "examples/branches_by_lane.py",  # it has control flow under grad
    ROOT / "examples/flex_attention.py",  # PyTorch has no backward for it on a CPU
}


@unittest.skipUnless(PYTORCH, "needs ./dev test --pytorch")
class PyTorch(HuskTest):
    def outputs(self, program):
        return self.husk("record", program).stdout, self.run_command(PYTORCH, program).stdout

    def test_values_and_exceptions(self):
        examples = set(ROOT.glob("examples/*.py")) - BEYOND_PYTORCH
        for program in sorted([*HERE.glob("compared/[!_]*.py"), *examples]):
            with self.subTest(program.name):
                self.assertEqual(differences(*self.outputs(program)), [])

    def test_printing(self):
        self.assertEqual(*self.outputs(HERE / "compared/printing.py"))
