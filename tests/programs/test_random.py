"""Random programs give on the engine what they give on the PyTorch that HUSK_PYTORCH names."""
import json
import os
import re
import unittest

import numpy
from support import HERE, HuskTest

PYTORCH = os.environ.get("HUSK_PYTORCH")
FIRST_SEED, COUNT = os.environ.get("HUSK_SEEDS", "0 600").split()

# PyTorch's tangents and functional values are written in place too, which makes it refuse more.
MISTAKE = re.compile("modified by an inplace operation|vmap: inplace arithmetic")
ONLY_VMAP_AND_REVERSE = re.compile(r"(?s)(?!.*return (sum\(|jacfwd|functionalize))")


@unittest.skipUnless(PYTORCH, "needs ./dev test --pytorch")
class RandomPrograms(HuskTest):
    def check(self, found, program):
        written, pure = program["outcome"], program["pure"]
        if "error" in found:
            self.assertIn("error", written, found["message"])
        elif "values" in pure:
            for ours, theirs in zip(found["values"], pure["values"], strict=True):
                numpy.testing.assert_allclose(ours, theirs, rtol=1e-7, atol=1e-9)
        is_mistake = MISTAKE.search(written.get("message", ""))
        if is_mistake and ONLY_VMAP_AND_REVERSE.match(program["source"]):
            self.assertEqual(found.get("error"), written["error"])

    def test_values_and_refusals(self):
        script = HERE / "random_programs.py"
        drawn = self.run_command(PYTORCH, script, FIRST_SEED, COUNT).stdout
        ran = self.husk("record", "--values", "none", script, input=drawn).stdout
        outcomes = list(map(json.loads, ran.splitlines()))
        for found, program in zip(outcomes, map(json.loads, drawn.splitlines()), strict=True):
            with self.subTest(f"seed {program['seed']}:\n{program['source']}"):
                self.check(found, program)
        self.assertGreater(sum("values" in found for found in outcomes), 0.7 * int(COUNT))

    def test_control_flow_against_plain_loops(self):
        script = HERE / "random_control.py"
        plain = self.run_command(PYTORCH, script, FIRST_SEED, COUNT, "plain").stdout
        ran = self.husk("run", script, FIRST_SEED, COUNT).stdout
        pairs = zip(ran.splitlines(), plain.splitlines(), strict=True)
        for found, expected in (map(json.loads, pair) for pair in pairs):
            with self.subTest(f"seed {found['seed']}:\n{found['source']}"):
                self.assertIsNone(found.get("error"))
                for ours, theirs in zip(found["values"], expected["values"], strict=True):
                    numpy.testing.assert_allclose(ours, theirs, rtol=1e-7, atol=1e-9,
                                                  equal_nan=False)
