"""`husk tensor --history` through views, joins and writes, against the same steps in NumPy."""
import re

import numpy as np

from support import PYTORCHES, HuskTest, PyTorchTest

# Each element of xs is its own flat index, so a number says where it came from.
PROGRAM = """
def f(x):
    buffer = torch.cat([x.t(), x.t()[:1]])
    top, bottom = buffer[0], buffer[1:, 1]
    top.add_(100.0)
    bottom.mul_(-1.0)
    moved = buffer.t().reshape(-1)[::2]
    return moved.sum()
xs = torch.arange(12.0).reshape(2, 2, 3)
{}
"""


def expected(lane):
    """The source of each element of `moved`, and the write that it went through."""
    x = np.arange(12).reshape(2, 2, 3)[lane]
    source = np.concatenate([x.T, x.T[:1]])
    write = np.full(source.shape, "", dtype=object)
    write[0], write[1:, 1] = "add_", "mul_"
    return zip(source.T.reshape(-1)[::2], write.T.reshape(-1)[::2])


class Histories:
    def check_every_element(self, trace, lane):
        (tensor,), = self.rows("SELECT tensor FROM operands WHERE role = 'in' AND event ="
                               " (SELECT max(id) FROM events WHERE kind = 'call' AND name = 'sum'"
                               "  AND parent IN (SELECT event FROM transforms))", trace)
        for index, (source, write) in enumerate(expected(lane)):
            told = self.husk("tensor", trace, tensor, "--lane", lane, "--history", index).stdout
            self.assertRegex(told, rf"arange\(.*\[{source}\] = {source}\.0\n")
            self.assertEqual("".join(re.findall(r"\d  (add_|mul_)", told)), write, told)
            self.assertIn("wrap x", told)


class OnTheEngine(HuskTest, Histories):
    def test_elements_lead_to_their_sources(self):
        for call in "vmap(f)(xs)", "vmap(grad(f))(xs)", "vmap(f, chunk_size=1)(xs)":
            with self.subTest(call):
                self.record(PROGRAM.format(call))
                self.check_every_element("script.husk", lane=1)

    def test_a_where_leads_to_the_side_that_it_took(self):
        self.record("x = torch.tensor([-1.0, 4.0]); y = torch.where(x > 0, x.sqrt(), x * 3)")
        (tensor,), = self.rows("SELECT max(id) FROM tensors")
        self.assertIn("mul(-1.0, 3",
                      self.husk("tensor", "script.husk", tensor, "--history", 0).stdout)
        self.assertIn("sqrt(4.0)",
                      self.husk("tensor", "script.husk", tensor, "--history", 1).stdout)


class OnPyTorch(PyTorchTest, Histories):
    def test_elements_lead_to_their_sources(self):
        script = self.folder / "script.py"
        script.write_text("import torch; from torch.func import *"
                          + PROGRAM.format("vmap(grad(f))(xs)"))
        self.record_on(PYTORCHES[0], script)
        self.check_every_element("script.husk", lane=1)
