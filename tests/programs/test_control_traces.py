"""What a trace says about branches, loops and graphs, and how refusals name their line."""
import signal
import subprocess
import sys

from support import HUSK, HuskTest

IMPORTS = ("from torch._higher_order_ops import map, scan;"
           " from torch.fx.experimental.proxy_tensor import make_fx")

SIGNED_ROOT = """
    def root(x):
        return x.sqrt()
    def flip(x):
        return -x
    def signed(x):
        return torch.cond(x > 0, root, flip, (x,))
"""


class ControlTest(HuskTest):
    def record(self, text, **options):
        """The text starts at line 2."""
        name = self.write(text)
        lines = (self.folder / name).read_text().split("\n")
        (self.folder / name).write_text("\n".join([f"{lines[0]}; {IMPORTS}", *lines[1:]]))
        return self.husk("record", name, **options)

    def step(self, *commands):
        return self.husk("step", "script.husk", input="\n".join(commands) + "\n").stdout


class Scopes(ControlTest):
    def test_the_untaken_branch_is_marked_and_has_no_values(self):
        self.record(SIGNED_ROOT + "    signed(torch.tensor(4.0)).sin()")
        self.assertEqual(self.rows("SELECT name, action, line, arguments ->> 'function' FROM events"
                                   " WHERE kind = 'scope'"),
                         [("true_fn", "ran", 2, "root"), ("false_fn", "traced", 4, "flip")])
        self.assertEqual(self.rows("""SELECT name, line, traced, device, max FROM tensors
            JOIN events ON events.id = made_by WHERE name IN ('sqrt', 'neg')"""),
                         [("sqrt", 3, 0, "cpu", 2), ("neg", 5, 1, "fake", None)])
        self.assertRegex(self.husk("show", "script.husk").stdout, "false_fn flip.*only traced")
        self.assertNotIn("neg(", self.step("break neg", "run"))

    def test_each_branch_names_its_lanes_and_holds_no_nan(self):
        self.record(SIGNED_ROOT + "    vmap(vmap(grad(signed)))(torch.tensor([[4., -1], [9, 1]]))")
        shown = self.husk("show", "script.husk").stdout
        self.assertRegex(shown, r"true_fn root.*lanes \(0, 0\), \(1, 0\), \(1, 1\)\n")
        self.assertRegex(shown, r"false_fn flip.*lane \(0, 1\)\n")
        self.assertEqual(self.rows("SELECT id FROM tensors WHERE nans + infs"), [])
        [(roots,)] = self.rows("""SELECT tensor FROM operands JOIN events ON id = event
            WHERE kind = 'call' AND name = 'sqrt' AND role = 'out'""")
        for lane, is_idle in ("0,1", True), ("1,1", False):
            printed = self.husk("tensor", "script.husk", roots, "--lane", lane).stdout
            self.assertEqual("idle" in printed, is_idle)

    def test_a_lane_that_sits_out_a_branch_takes_no_step_inside_it(self):
        self.record("""
            def shrink(x):
                return torch.while_loop(lambda x: x > 1, lambda x: (x / 2,), (x,))[0]
            vmap(lambda x: torch.cond(x < 5, shrink, torch.neg, (x,)))(torch.tensor([4., 9, 2]))""")
        steps = [line for line in self.husk("show", "script.husk").stdout.splitlines()
                 if "body_fn" in line]
        self.assertEqual([line.rsplit("  ", 1)[1] for line in steps], ["lanes 0, 2", "lane 0"])

    def test_iterations_are_scopes_that_stepping_by_line_stops_at(self):
        self.record("""
            def add(total, x):
                return total + x, total * x
            scan(add, torch.tensor(0.), torch.ones(3), reverse=True)""")
        self.assertEqual(self.rows("SELECT arguments ->> 'iteration' FROM events"
                                   " WHERE kind = 'scope'"), [(2,), (1,), (0,)])
        self.assertEqual(self.step(*["line"] * 6).count("return total + x"), 3)


class Counters(ControlTest):
    FILL = """
        def fill(i, rows):
            rows = rows.clone()
            rows[i][0] = 9
            return i + 1, rows
        def filled(rows, count):
            return torch.while_loop(lambda i, _: i < count, fill, (torch.tensor(0), rows))[1]
    """

    def test_a_counter_indexes_a_view_though_lanes_stop_apart(self):
        done = self.record(self.FILL + """\
    print(vmap(filled)(torch.zeros(2, 3, 1), torch.tensor([3, 1])).flatten().tolist())""")
        self.assertEqual(done.stdout, "[9.0, 9.0, 9.0, 9.0, 0.0, 0.0]\n")

    def test_a_graph_refuses_the_write_that_it_would_lose(self):
        done = self.record(self.FILL + "    make_fx(filled)(torch.zeros(3, 1), torch.tensor(3))",
                           status=1)
        self.assertIn("x[i] with a tensor i is a copy", done.stderr)


class Numbers(ControlTest):
    def test_a_number_from_each_row_is_stacked(self):
        done = self.record("""
            print(map(lambda row: (row * 2, 1), torch.ones(3))[1].tolist())
            print(map(lambda row: (row * 2, 1), torch.ones(1))[1].tolist())
            print(scan(lambda n, row: (n + 1, n / 2), 0, torch.ones(3)))""")
        self.assertEqual(done.stdout.splitlines(), [
            "[1, 1, 1]", "[1]", "(3, tensor([0.0000, 0.5000, 1.0000], dtype=torch.float64))"])


class Graphs(ControlTest):
    PROGRAM = SIGNED_ROOT + """\
    slope = make_fx(grad(lambda x: signed(x * 2)))(torch.tensor(1.0))
    slope(torch.tensor(-3.0))"""

    def test_each_line_is_linked_to_the_event_that_added_it_and_to_the_one_that_ran_it(self):
        self.record(self.PROGRAM)
        self.assertEqual(self.rows("SELECT kind, name FROM graphs"),
                         [("captured", "grad(<lambda>)"), ("forward", "root"), ("forward", "flip"),
                          ("joint", "root"), ("joint", "flip")])
        linked = self.rows("""SELECT op.name, op.kind, op.graph_line, (
                SELECT code FROM events AS scope JOIN graphs ON graphs.id = scope.graph
                WHERE op.id BETWEEN scope.id AND scope.last ORDER BY scope.id DESC)
            FROM events AS op WHERE op.graph_line""")
        self.assertEqual({kind for _, kind, _, _ in linked}, {"call", "dispatch"})
        for name, _, line, code in linked:
            self.assertIn(f".{name}(", code.splitlines()[line - 1])

    def test_a_running_graph_has_the_lines_of_its_source(self):
        self.record(self.PROGRAM)
        found = self.rows("SELECT id, line FROM events WHERE kind = 'call' AND name = 'neg'"
                          " AND NOT traced")
        self.assertEqual({line for _, line in found}, {5})
        self.assertRegex(self.step(f"goto {found[-1][0]}", "graph"),
                         r"flip, joint\n(.*\n)+> +3 +neg_1")

    def test_an_export_keeps_the_graphs_of_its_range_and_no_source(self):
        self.record(self.PROGRAM)
        [(first, last)] = self.rows("SELECT max(id), last FROM events WHERE name = 'graph'")
        self.husk("export", "script.husk", "--format", "trace", "--events", f"{first}-{last}",
                  "--no-source", "-o", "part.husk")
        self.assertEqual(self.rows("SELECT kind, name FROM graphs", "part.husk"),
                         [("captured", "grad(<lambda>)"), ("forward", "flip"), ("joint", "flip")])
        lines = f"SELECT graph, graph_line FROM events WHERE id BETWEEN {first} AND {last}"
        self.assertEqual(self.rows(lines, "part.husk"), self.rows(lines))
        self.assertNotIn(b"return -x", (self.folder / "part.husk").read_bytes())


class Refusals(ControlTest):
    def test_the_line_inside_the_body_is_named(self):
        for body, call, cause in [
            ("x.add_(1)", "torch.cond(no, body, torch.neg, (x,))", "branch-mutation"),
            ("outer[0].mul_(2)", "map(body, x)", "branch-mutation"),
            ("x[:]", "torch.cond(no, body, torch.neg, (x,))", "branch-alias"),
            ("outer", "vmap(lambda p: torch.cond(p, torch.neg, body, (x,)))(x > 1)",
             "branch-alias"),
            ("x + 1, x + 2", "torch.cond(no, torch.neg, body, (x,))", "branch-mismatch"),
            ("x.long(),", "torch.while_loop(lambda x: no.clone(), body, (x,))", "branch-mismatch"),
            ("x[:1] * 1", "make_fx(lambda x: torch.cond(no, torch.neg, body, (x,)))(x)",
             "branch-mismatch"),
        ]:
            with self.subTest(body):
                self.record(f"""
                    x, outer, no = torch.tensor([1., 2.]), torch.ones(2), torch.tensor(False)
                    def body(x):
                        return {body}
                    {call}""", status=1)
                self.assertEqual(self.rows("SELECT cause, line FROM errors WHERE fatal"),
                                 [(cause, 4)])
                self.assertRegex(self.husk("run", "script.py", status=1).stderr,
                                 r'script.py(:|", line )4')

    def test_a_derivative_that_a_graph_cannot_give_is_refused_when_it_is_needed(self):
        done = self.record("""
            def noisy(x):
                return torch.cond(x > 0, lambda x: x * torch.rand(()), torch.neg, (x,))
            x = torch.tensor(1.0, requires_grad=True)
            make_fx(noisy)(x)
            make_fx(grad(lambda x: noisy(x).detach() * x))(x)
            print("captured")
            make_fx(grad(noisy))(x)""", status=1)
        self.assertEqual(done.stdout, "captured\n")
        self.assertIn("NotImplementedError: autograd is not implemented", done.stderr)

    def test_a_mask_that_picks_another_number_of_elements_is_refused_under_a_transform(self):
        done = self.record("""
            slope = make_fx(grad(lambda x: x[x > 0].sum()))(torch.ones(3))
            slope(torch.tensor([1.0, -1.0, -1.0]))""", status=1)
        self.assertIn("the steps of a mask were captured for i64[3, 1]", done.stderr)

    def test_what_would_be_wrong_later_is_refused(self):
        for program, words in [
            ("make_fx(lambda: torch.rand(1, generator=torch.Generator()))()", "keep a generator"),
            ("make_fx(grad(torch.var))(torch.rand(3))(torch.rand(5))", "captured for f32[3]"),
            ("kept = []; torch.cond(torch.tensor(False), lambda: kept.append(torch.ones(1)) or "
             "kept[0], lambda: kept[0] * 2)", "kept while it was only traced"),
        ]:
            with self.subTest(program):
                self.assertIn(words, self.record(program, status=1).stderr)

    def test_ctrl_c_ends_a_loop_in_a_graph(self):
        script = self.write(f"""
            {IMPORTS}
            loop = make_fx(lambda x: torch.while_loop(lambda x: x > 0, torch.abs, (x,)))
            endless = loop(torch.tensor(0.0))
            print(flush=True)
            endless(torch.tensor(1.0))""")
        with subprocess.Popen([HUSK, "run", "--python", sys.executable, script], cwd=self.folder,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
            child.stdout.readline()
            with self.assertRaises(subprocess.TimeoutExpired):
                child.wait(0.2)
            child.send_signal(signal.SIGINT)
            self.assertIn("KeyboardInterrupt", child.communicate(timeout=60)[1])
