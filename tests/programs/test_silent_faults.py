"""What the programs in faults/ cannot show of NaNs and cut derivatives: traces that are long, thin
or damaged."""
import json
import sqlite3
from contextlib import closing
from typing import Any

from support import HERE, HuskTest

FAULTS = HERE / "faults"


class SilentFaults(HuskTest):
    def why(self, trace: str = "script.husk") -> Any:
        return json.loads(self.husk("why", "--json", trace).stdout)

    def blamed(self, trace: str = "script.husk") -> list[tuple[str, int, list[int] | None]]:
        return [(each["kind"], each["line"], each["lane"]) for each in self.why(trace)["findings"]]

    def test_a_nan_counts_once_it_is_printed_or_converted(self) -> None:
        for use in "print(y)", "y.tolist()", "y.numpy()", "y[0].item()", "y + 1":
            with self.subTest(use):
                self.record(f"""
                    y = torch.log(-torch.ones(2))
                    {use}
                """)
                self.assertEqual(self.blamed(), [] if use == "y + 1" else [("non-finite", 2, None)])

    def test_the_value_that_grad_withholds_is_no_result(self) -> None:
        self.record("grad(lambda x: x + torch.zeros(()).log())(torch.ones(()))")
        self.assertEqual(self.blamed(), [])

    def test_a_fused_primitive_is_told_as_the_users_call(self) -> None:
        self.record("""
            import torch.nn.functional as F
            rows = torch.tensor([[1.0, 2.0], [3.0, 3.0]])
            print(vmap(grad(lambda x: F.gelu(F.layer_norm(x, [2], eps=0.0)).sum()))(rows))
        """)
        text = " ".join(self.husk("why", "script.husk").stdout.split())
        self.assertEqual(self.blamed(), [("non-finite", 4, [1])])
        self.assertIn("Give eps a positive value", text)
        self.assertNotRegex(text, "standardize|exact_gelu")

    def test_a_long_trail_keeps_its_lane(self) -> None:
        self.record("""
            def f(x):
                x = x.sqrt()
                for _ in range(5000):
                    x = x * 1.0
                return x
            vmap(f)(torch.tensor([1.0, 4.0, -1.0]))
        """)
        self.assertEqual(self.blamed(), [("non-finite", 3, [2])])

    def test_statistics_give_the_line_but_no_lane(self) -> None:
        self.husk("record", "--values", "stats", "-o", "t.husk", FAULTS / "root_behind_a_where.py")
        self.assertEqual(self.blamed("t.husk"), [("non-finite", 9, None)])
        self.assertIn("only their statistics", self.husk("why", "t.husk").stdout)

    def test_a_cut_needs_no_values(self) -> None:
        self.husk("record", "--values", "none", "-o", "t.husk", FAULTS / "rounded_weights.py")
        self.assertEqual(self.blamed("t.husk"), [("zero-gradient", 9, None)])
        self.assertIn("cannot show a NaN", self.husk("why", "t.husk").stdout)

    def test_cycles_in_a_damaged_trace_end(self) -> None:
        for name in "root_written_through_a_view", "indices_of_max":
            self.husk("record", "-o", "t.husk", FAULTS / f"{name}.py")
            with closing(sqlite3.connect(self.folder / "t.husk")) as trace, trace:
                trace.execute("UPDATE event SET in0 = out0, partner = id WHERE out0 AND in0")
                trace.execute("INSERT OR IGNORE INTO link SELECT id, 'previous', id FROM tensor")
            self.assertIn(self.husk("why", "t.husk", status=None).returncode, (0, 2))
