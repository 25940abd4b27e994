"""What a trace says about writes, functionalize, autograd and custom functions."""
from support import HuskTest

VALUE = "(SELECT max FROM tensors WHERE id = {})".format


class Traces(HuskTest):
    def steps(self, name):
        """All that lies inside the first call `name`."""
        return self.rows(f"""SELECT step.kind, step.name, step.transform, step.action
            FROM (SELECT * FROM events WHERE kind = 'call' AND name = '{name}' LIMIT 1) AS call
            JOIN events AS step ON step.id > call.id AND step.id <= call.last""")

    def test_a_write_gives_its_target_and_each_alias_a_new_id(self):
        self.record("""
            x = torch.ones(2)
            alias = x.view(2, 1)
            x.add_(2)
            alias.sum()""")
        self.assertEqual(self.rows(f"""SELECT shape, {VALUE("other")}, max, name FROM links
            JOIN tensors ON tensors.id = tensor JOIN events ON events.id = made_by
            WHERE links.kind = 'previous'"""), [("[2]", 1, 3, "add_"), ("[2,1]", 1, 3, "add_")])

    def test_a_write_by_numpy_is_noticed(self):
        self.record("""
            x = torch.ones(2)
            x.numpy()[0] = 7
            x.sum()""")
        self.assertEqual(self.rows(f"""SELECT {VALUE("tensor")} FROM operands
            JOIN events ON id = event WHERE kind = 'call' AND name = 'sum' AND role = 'in'"""),
                         [(7,)])

    def test_functionalize_shows_what_a_write_became(self):
        self.record("functionalize(lambda x: x.clone()[0].add_(1))(torch.ones(2))")
        self.assertEqual(self.steps("add_"), [("dispatch", "add_", "functionalize", "rewritten"),
                                              ("kernel", "add", None, None),
                                              ("kernel", "select_scatter", None, None)])
        self.assertEqual(self.rows("SELECT DISTINCT wrapper FROM tensors WHERE level"),
                         [("functional",)])

    def test_backward_nodes_lead_to_the_forward_line(self):
        self.record("""
            w = torch.ones(2, requires_grad=True)
            y = w.sin()
            y.backward(y)""")
        found = self.rows("""SELECT node.transform, node.line, op.name, call.name, call.line
            FROM events AS node JOIN events AS op ON op.id = node.forward
            JOIN events AS call ON call.id = node.parent""")
        self.assertEqual(found, [("autograd", 3, "sin", "backward", 4)])

    def test_a_custom_function_shows_at_each_level_with_its_own_lines(self):
        self.record("""
            class Exp(torch.autograd.Function):
                forward = staticmethod(lambda x: x.exp())
                setup_context = staticmethod(lambda ctx, _, y: ctx.save_for_backward(y))
                backward = staticmethod(lambda ctx, g: g * ctx.saved_tensors[0])
                vmap = staticmethod(lambda info, dims, x: (Exp.apply(x), 0))
            vmap(grad(Exp.apply))(torch.ones(2))""")
        self.assertEqual(self.rows("SELECT kind, level, line FROM events WHERE name = 'Exp'"),
                         [("call", None, 7), ("dispatch", 2, 7), ("dispatch", 1, 7),
                          ("call", None, 6), ("kernel", None, 6), ("backward", 2, 7)])
        self.assertEqual(self.rows("SELECT name, line FROM events WHERE kind = 'call'"
                                   " AND name IN ('exp', 'mul')"), [("exp", 3), ("mul", 5)])
        self.assertEqual(self.rows("SELECT role FROM saved_tensors"), [("custom",)])
        self.assertEqual(self.rows("SELECT function FROM transforms"),
                         [("grad(Exp.apply)",), ("Exp.apply",)])

    def test_the_fallback_warns_shows_and_can_be_switched_off(self):
        done = self.record("""
            vmap(lambda x: x.histc())(torch.eye(2))
            torch._C._functorch._set_vmap_fallback_enabled(False)
            vmap(lambda x: x.histc())(torch.eye(2))""", status=1)
        self.assertRegex(done.stderr, r"(?s)script.py:2: UserWarning: histc has no batching rule"
                                      r".*RuntimeError: histc has no batching rule")
        self.assertEqual(self.steps("histc")[0], ("dispatch", "histc", "vmap", "looped"))

    def test_refusals_have_their_cause(self):
        self.record("""
            import contextlib
            x = torch.ones(2)
            for f in [vmap(x.add_), grad(x.add_), grad(lambda t: t.exp().add_(1).sum()),
                      vmap(torch.Tensor.numpy), vmap(torch.Tensor.requires_grad_)]:
                with contextlib.suppress(RuntimeError):
                    f(torch.ones(2))""")
        self.assertEqual([cause for cause, in self.rows("SELECT cause FROM errors")],
                         ["inplace-unbatched", "captured-mutation", "saved-tensor-modified",
                          "storage-access", "autograd-inside-transform"])
