"""`husk record --check`, on the engine and on the PyTorch that HUSK_PYTORCH names."""
import json

from support import HERE, PYTORCHES, HuskTest, PyTorchTest

DOUBLED = """
class Square(torch.autograd.Function):
    generate_vmap_rule = True
    forward = staticmethod(lambda x: x * x)
    setup_context = staticmethod(lambda ctx, inputs, output: ctx.save_for_backward(*inputs))
    backward = staticmethod(lambda ctx, g: 4 * g * ctx.saved_tensors[0])

slopes = vmap(grad(lambda x: Square.apply(x).sum()), chunk_size=2)
xs = torch.tensor([[1.5, 3.5], [2.0, 3.0], [4.0, 5.0]])
"""


class Rules(HuskTest):
    def record_with(self, *words):
        return self.husk("record", *words)

    def checked(self, program):
        """Also requires that --check changes neither the output nor the other events."""
        runs = []
        for options in [], ["--check"]:
            done = self.record_with(*options, "-o", "script.husk", program)
            own = [line for line in done.stderr.splitlines() if not line.startswith("husk: ")]
            events = self.rows("SELECT kind, name, level, action, line FROM events "
                               "WHERE kind != 'check' ORDER BY id")
            runs.append((done.stdout, own, events))
        self.assertTrue(runs[0] == runs[1], runs[1][:2])
        findings = json.loads(self.husk("why", "--json", "script.husk").stdout)["findings"]
        return [finding["line"] for finding in findings if finding["kind"] == "wrong-rule"]

    def test_each_wrong_rule_is_blamed_at_its_return(self):
        program = HERE / "checks/wrong_rules.py"
        marked = [number for number, line in enumerate(program.read_text().splitlines(), 1)
                  if line.endswith("# wrong")]
        self.assertCountEqual(self.checked(program), marked)

    def test_right_rules_raise_no_alarm(self):
        self.assertEqual(self.checked(HERE / "checks/right_rules.py"), [])
        undecided = self.rows("SELECT DISTINCT name FROM events WHERE action = 'unknown'")
        self.assertLessEqual({"Dropout", "Jittered", "Running"}, {name for name, in undecided})
        agreed = self.rows("SELECT DISTINCT name FROM events WHERE action = 'agrees'")
        self.assertLessEqual({"Relu", "Cholesky", "OnlyFloat32", "Lookup", "Softmax", "Talkative",
                              "Recomputed"}, {name for name, in agreed})
        self.assertIn("forward draws random numbers", self.why())

    def why(self):
        return " ".join(self.husk("why", "script.husk").stdout.split())


class RulesOnPyTorch(PyTorchTest, Rules):
    def record_with(self, *words):
        return self.record_on(PYTORCHES[0], *words)


class Verdicts(HuskTest):
    def why(self, text, *options):
        self.husk("record", *options, self.write(text))
        return " ".join(self.husk("why", "script.husk").stdout.split())

    def test_a_finding_gives_the_numbers_and_their_ratio(self):
        why = self.why(DOUBLED + "slopes(xs)", "--check")
        self.assertRegex(why, r"gives (6 for x\[0\], .* give 3|14 for x\[1\], .* give 7) ")
        self.assertIn("2 times what it should be, in every element", why)
        self.assertIn("check of Square.backward", self.husk("show", "script.husk").stdout)

    def test_a_lane_counts_from_the_start_of_the_batch(self):
        wrong_from_four = DOUBLED.replace("4 * g", "(2 + (ctx.saved_tensors[0] >= 4)) * g")
        self.assertIn("in lane [2]", self.why(wrong_from_four + "slopes(xs)", "--check"))

    def test_without_values_only_the_size_of_the_error_is_kept(self):
        self.assertIn("off by 50%", self.why(DOUBLED + "slopes(xs)", "--check", "--values", "none"))

    def test_the_option_is_named_only_where_a_rule_ran(self):
        self.assertIn("Record with --check", self.why(DOUBLED + "slopes(xs)"))
        self.assertNotIn("--check", self.why(DOUBLED + "Square.apply(xs)"))

    def test_a_region_is_checked_only_if_it_asks(self):
        loop = ("for check in True, False, True:\n"
                "    with husk.record(f'{check}.husk', check=check): slopes(xs)")
        self.husk("run", self.write(DOUBLED + loop))
        wrong = "SELECT count(*) FROM events WHERE action = 'wrong'"
        self.assertEqual(self.rows(wrong, "True.husk"), [(1,)])
        self.assertEqual(self.rows(wrong, "False.husk"), [(0,)])

    def test_the_number_of_checks_grows_with_the_logarithm_of_the_calls(self):
        self.why(DOUBLED.replace("4 * g", "2 * g") + "x = xs.requires_grad_()\n"
                 "sum(Square.apply(x).sum() for _ in range(256)).backward()", "--check")
        self.assertEqual(self.rows("SELECT count(*) FROM events WHERE kind = 'check'"), [(10,)])
