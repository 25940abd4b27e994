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

    def test_what_a_score_mod_prepares_without_its_arguments_leaves_it_fused(self):
        self.record(ATTEND + """
    from torch.fx.experimental.proxy_tensor import make_fx
    def prepared(x, t):
        def score_mod(score, b, h, i, j):
            ramp = torch.tensor([1.0, 2.0]).div_(slopes.tolist()[0])
            return score * ramp[h] + torch.nn.functional.softplus(t)[j]
        return flex_attention(x, x, x, score_mod).sum()
    make_fx(prepared)(torch.ones(1, 2, 5, 4), torch.ones(5))
    grad(prepared, (0, 1))(torch.ones(1, 2, 5, 4), torch.ones(5))
""")
        self.assertEqual(self.rows("SELECT id FROM events WHERE name = 'decomposed'"), [])

    def test_a_score_mod_cannot_write_to_what_it_closes_over_or_has_indexed(self):
        printed = self.record(ATTEND + """
    def outer(score, b, h, i, j):
        return score + slopes[:1].add_(1)[0]
    def late(score, b, h, i, j):
        ramp = torch.ones(5)
        return score + ramp[1:][h] + ramp.add_(1)[j]
    for score_mod in outer, late:
        try:
            flex_attention(*[torch.ones(1, 2, 5, 4)] * 3, score_mod)
        except RuntimeError as error:
            print(str(error).split()[:2], slopes.tolist())
""").stdout
        self.assertEqual(printed.splitlines(), 2 * ["['add_', 'writes'] [0.5, 0.25]"])

    def test_a_custom_function_in_a_score_mod_keeps_its_name_in_the_backward_pass(self):
        self.record(ATTEND + """
    class Same(torch.autograd.Function):
        generate_vmap_rule = True
        forward = staticmethod(lambda x: x.clone())
        setup_context = staticmethod(lambda ctx, inputs, output: None)
        backward = staticmethod(lambda ctx, seed: seed)
    x = torch.ones(1, 2, 5, 4, requires_grad=True)
    flex_attention(x, x, x, lambda score, *indices: Same.apply(score)).sum().backward()
""")
        self.assertEqual(self.rows("SELECT DISTINCT function FROM level ORDER BY 1"),
                         [("Same",), ("score_mod",)])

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
