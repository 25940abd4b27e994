"""What messages and traces say about fake, symbolic, subclassed and jagged tensors."""
import shutil

from support import HERE, HuskTest

HALVES = """
    from torch.fx.experimental.proxy_tensor import make_fx
    def halves(x):
        assert x.shape[0] > 3
        return x.view(2, -1)
    graph = make_fx(halves, tracing_mode="symbolic")(torch.ones(6))
    graph(torch.ones(8))
    graph(torch.ones(2))
"""

ROWS = """
    values = torch.arange(5.0)
    a = torch.nested.nested_tensor_from_jagged(values, torch.tensor([0, 2, 5]))
    b = torch.nested.nested_tensor_from_jagged(values, torch.tensor([0, 2, 5]))
    a * 10
"""


class Wrappers(HuskTest):
    def last_of(self, wrapper):
        [(tensor,)] = self.rows(f"SELECT max(id) FROM tensors WHERE wrapper = '{wrapper}'")
        return self.husk("tensor", "script.husk", tensor).stdout

    def test_a_model_too_large_to_run_is_recorded_on_fakes(self):
        script = self.write("""
            layer = torch.nn.Linear(10**6, 10**6, bias=False)
            loss = lambda w, x: functional_call(layer, {"weight": w}, x).sum()
            print(vmap(grad(loss), (None, 0))(layer.weight, torch.randn(8, 10**6)).shape)
        """)
        self.assertEqual(self.husk("record", "--fake", script).stdout,
                         "torch.Size([8, 1000000, 1000000])\n")
        self.assertEqual(self.rows("SELECT DISTINCT device FROM tensors WHERE wrapper IS NULL"),
                         [("fake",)])
        self.assertEqual(self.rows("SELECT id FROM events WHERE kind = 'kernel'"), [])
        self.assertIn("--fake", self.husk("record", "--fake", "--pytorch", script, status=2).stderr)

    def test_a_guard_is_recorded_and_fails_with_the_line_that_made_it(self):
        self.assertIn("made at script.py:4", self.record(HALVES, status=1).stderr)
        self.assertEqual(self.rows("SELECT outcome, line FROM guards WHERE condition = 's0 > 3'"),
                         [("assumed", 4), ("held", 4), ("failed", 4)])
        self.assertEqual(self.rows("SELECT cause FROM errors WHERE fatal"), [("guard-failed",)])
        self.assertIn("f32[2, s0//2]", self.husk("show", "script.husk").stdout)

    def test_a_failed_guard_is_blamed_on_the_call_of_the_graph(self):
        self.record(HALVES, status=1)
        self.assertRegex(self.husk("why", "script.husk", status=None).stdout,
                         r"(?s)script.py:4.*- the guard was made here.*script.py:8.*\^ the graph")

    def test_a_decision_on_data_names_the_read_and_the_use(self):
        said = self.record("""
            from torch.fx.experimental.proxy_tensor import make_fx
            def f(x):
                n = x.item()
                return x if n > 2 else -x
            make_fx(f, tracing_mode="fake")(torch.tensor(3))
        """, status=1).stderr
        self.assertIn("read at script.py:4", said)
        self.assertIn("needed at script.py:5", said)
        self.assertIn("= u0 was read at script.py:4",
                      self.husk("why", "script.husk", status=None).stdout)

    def test_two_ragged_sizes_name_the_lines_that_made_them(self):
        said = self.record(ROWS + "    a + b", status=1).stderr
        for words in "made at script.py:3", "made at script.py:4", "meet at script.py:6":
            self.assertIn(words, said)

    def test_a_jagged_tensor_is_shown_by_rows(self):
        self.record(ROWS)
        self.assertRegex(self.last_of("jagged"),
                         r"(?s)row 0.* 0\b.* 10\b.*row 1.* 20\b.* 30\b.* 40\b")

    def test_a_subclass_is_shown_with_each_inner_tensor(self):
        shutil.copy(HERE / "wrappers/_pair.py", self.folder)
        self.record("""
            from _pair import Pair
            Pair(torch.tensor([1.0]), torch.tensor([2.0])) * 111
        """)
        self.assertEqual(self.rows("SELECT DISTINCT class, name FROM parts ORDER BY name"),
                         [("Pair", "a"), ("Pair", "b")])
        self.assertRegex(self.last_of("subclass"), r"(?s)Pair.*111.*222")
