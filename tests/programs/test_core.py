"""Programs print what PyTorch printed, in NAME.out beside them, and leave sound traces."""
from outputs import differences
from support import HERE, ROOT, HuskTest

FAULTS = {
    "an open event": "SELECT id FROM events WHERE last IS NULL",
    "a child outside its parent": """SELECT child.id FROM events AS child
        JOIN events AS parent ON parent.id = child.parent
        WHERE child.id <= parent.id OR child.last > parent.last""",
    "an event with no line": "SELECT id FROM events WHERE line IS NULL",
    "an unknown operand": "SELECT * FROM operands WHERE tensor NOT IN (SELECT id FROM tensors)",
    "a wrapper around nothing": """SELECT id FROM tensors
        WHERE (wrapper IS NULL) != (inner_id IS NULL)""",
    "a false unwrap": """SELECT * FROM unwraps JOIN tensors ON id = outer_id
        WHERE tensors.inner_id IS NOT unwraps.inner_id OR tensors.level IS NOT unwraps.level""",
    "a backward node with no forward op": """SELECT node.id FROM events AS node
        LEFT JOIN events AS op ON op.id = node.forward
        WHERE node.kind = 'backward' AND CASE
            WHEN op.id THEN node.name NOT IN (op.name, 'put_back') OR op.line != node.line
            -- Only a view that was taken again after a write has none.
            ELSE node.line IS NULL OR 'previous' NOT IN (SELECT kind FROM links) END""",
}


class Core(HuskTest):
    def test_programs(self):
        programs = [expected.with_suffix(".py") for expected in sorted(HERE.glob("*/*.out"))]
        self.assertTrue(programs)
        for program in programs:
            with self.subTest(program.name):
                printed = self.husk("record", "-o", "script.husk", program).stdout
                self.assertEqual(differences(printed, program.with_suffix(".out").read_text()), [])
                self.assertEqual(self.husk("run", program).stdout, printed)
                self.assertEqual([name for name, sql in FAULTS.items() if self.rows(sql)], [])
                self.assertIn(program.name, self.husk("show", "script.husk").stdout)

    def test_the_nan_of_the_example_is_born_in_the_backward_pass_of_sqrt(self):
        self.husk("record", "-o", "script.husk", ROOT / "examples/nan_in_one_lane.py")
        first = self.rows("""SELECT node.name FROM tensors JOIN events AS node
            ON node.kind = 'backward' AND made_by BETWEEN node.id AND node.last
            WHERE nans + infs > 0 ORDER BY made_by LIMIT 1""")
        self.assertEqual(first, [("sqrt",)])
