"""Traces of every released format, in stored/, open whole. They are never recorded again.

The program that made format-1.husk is inside it: vmap(grad(loss)) and jvp of loss(x), the sum of
the square roots, at [[1, 4], [0, 16]]; a captured cond, which is run; a flex_attention; a value
of over 1 MiB; a jagged tensor; a guard; and then an item() under vmap.
"""
import gzip
import json
import math
import re

import numpy
from support import HERE, HuskTest

TRACE = "script.husk"


class Format1(HuskTest):
    def setUp(self):
        super().setUp()
        stored = (HERE / "stored/format-1.husk.gz").read_bytes()
        (self.folder / TRACE).write_bytes(gzip.decompress(stored))

    def test_it_is_format_1(self):
        self.assertEqual(self.rows("PRAGMA user_version"), [(1,)])

    def test_every_event_and_the_source_are_shown(self):
        shown = self.husk("show", TRACE).stdout
        numbered = list(map(int, re.findall(r"(?m)^ *(\d+) ", shown)))
        self.assertEqual(numbered, [event for event, in self.rows("SELECT id FROM events")])
        self.assertIn("roots = torch.sqrt(x)", shown)
        self.assertIn("RuntimeError", self.husk("info", TRACE).stdout)
        self.assertTrue(json.loads(self.husk("show", TRACE, "--json").stdout))

    def test_values_and_lanes(self):
        [(gradient,)] = self.rows("SELECT other FROM links WHERE kind = 'gradient'")
        self.husk("tensor", TRACE, gradient, "-o", "all.npy")
        self.husk("tensor", TRACE, gradient, "--lane", "1", "-o", "lane.npy")
        self.assertEqual(numpy.load(self.folder / "all.npy").tolist(),
                         [[1 / 2, 1 / 4], [math.inf, 1 / 8]])
        self.assertEqual(numpy.load(self.folder / "lane.npy").tolist(), [math.inf, 1 / 8])

    def test_graphs(self):
        [(event,)] = self.rows("SELECT max(id) FROM events WHERE name = 'neg'")
        self.assertIn("torch.ops.aten.neg(",
                      self.husk("step", TRACE, input=f"goto {event}\ngraph\n").stdout)

    def test_attention(self):
        self.assertEqual(self.rows("SELECT name, number, line FROM attentions JOIN program_steps"
                                   " ON program = score_mod WHERE position > 4 ORDER BY position"),
                         [(None, 3.0, 17), ("mul", None, 17)])
        self.assertRegex(self.husk("show", TRACE).stdout, r"flex_attention\(.*  fused")

    def test_a_value_in_parts(self):
        [(tensor,)] = self.rows("SELECT id FROM tensors WHERE shape = '[300000]'")
        self.husk("tensor", TRACE, tensor, "-o", "large.npy")
        self.assertEqual(numpy.load(self.folder / "large.npy").tolist(), [7] * 300000)

    def test_wrappers_and_the_finding(self):
        self.assertTrue(self.rows("SELECT * FROM parts"))
        self.assertTrue(self.rows("SELECT * FROM guards"))
        first = json.loads(self.husk("why", TRACE, "--json").stdout)["findings"][0]
        self.assertEqual((first["kind"], first["line"]), ("data-dependent", 21))

    def test_an_export_has_all_that_the_views_held(self):
        self.husk("export", TRACE, "--format", "trace", "-o", "copy.husk")
        for sql in ["SELECT id, parent, last, kind, name, level, transform, line FROM events",
                    "SELECT event, role, position, tensor FROM operands ORDER BY 1, 2, 3",
                    "SELECT id, wrapper, level, batch_dim, inner_id, dtype, shape, made_by"
                    " FROM tensors",
                    "SELECT id, traced, graph, graph_line FROM events",
                    "SELECT id, kind, name, code FROM graphs",
                    "SELECT * FROM parts",
                    "SELECT event, line FROM guards",
                    "SELECT event, class, cause, fatal, line FROM errors",
                    "SELECT * FROM attentions",
                    "SELECT * FROM programs",
                    "SELECT program, position, kind, name, dtype, operands, number, line"
                    " FROM program_steps",
                    "SELECT event, level, outer_id, inner_id FROM unwraps ORDER BY 1, 2, 3"]:
            self.assertEqual(self.rows(sql, "copy.husk"), self.rows(sql))
