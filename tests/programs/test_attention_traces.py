"""What a trace says about attention: which way it went, and its programs, in linear space."""
from support import ROOT, HuskTest

ATTEND = """
    from torch.nn.attention.flex_attention import create_block_mask, flex_attention
    slopes = torch.tensor([0.5, 0.25])
    def tilt(score, b, h, i, j):
        return score - slopes[h] * (i - j)
    def attend(x):
        n = x.shape[-2]
        mask = create_block_mask(lambda b, h, i, j: j <= i, None, None, n, n, device="cpu")
        return flex_attention(x, x, x, tilt, mask, scale=0.125).sum()
"""


class Attention(HuskTest):
    def test_a_fused_call_has_its_settings_and_its_programs_once(self):
        self.record(ATTEND + "    for _ in range(3): vmap(grad(attend))(torch.ones(2, 1, 2, 5, 4))")
        self.assertEqual(
            self.rows("SELECT name, action, scale, query_block, lane_axes, count(*) FROM attentions"
                      " JOIN events ON id = event GROUP BY 1, 2, 3, 4, 5"),
            [("flex_attention", "fused", 0.125, 128, 1, 3),
             ("flex_attention_backward", "fused", 0.125, 128, 1, 3)])
        self.assertEqual(self.rows("SELECT tables FROM programs ORDER BY 1"), [(0,), (1,)])
        self.assertEqual(self.rows("SELECT name, line FROM program_steps WHERE kind = 'apply'"
                                   " ORDER BY line, position"),
                         [("sub", 5), ("mul", 5), ("sub", 5), ("le", 8)])
        self.assertRegex(self.husk("show", "script.husk").stdout, r"flex_attention\(.*  fused")

    def test_a_decomposed_call_says_why(self):
        self.record(ATTEND + "    x = torch.ones(1, 2, 5, 4); jvp(attend, (x,), (x,))")
        [(reason,)] = self.rows("SELECT DISTINCT arguments ->> 'reason' FROM events"
                                " WHERE kind = 'scope' AND name = 'decomposed'")
        self.assertIn(f"decomposed: {reason}", self.husk("show", "script.husk").stdout)

    def test_the_trace_grows_linearly_with_the_length(self):
        def size(length):
            self.record(ATTEND + f"    grad(attend)(torch.randn(1, 2, {length}, 16))")
            return (self.folder / "script.husk").stat().st_size

        short, middle, long = map(size, [1024, 2048, 4096])
        self.assertLess(long - middle, 2.5 * (middle - short))
        self.assertLess(long, 4096 * 4096)

    def test_the_example_records_every_lane_in_one_kernel(self):
        self.husk("record", "-o", "script.husk", ROOT / "examples/flex_attention.py")
        self.assertEqual(self.rows("SELECT shape FROM attentions JOIN operands USING (event)"
                                   " JOIN tensors ON id = tensor"
                                   " WHERE role = 'in' AND position = 0"), 2 * [("[3,1,4,96,8]",)])
