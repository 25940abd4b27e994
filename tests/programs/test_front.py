"""Where the torch front meets Python itself."""
from support import ROOT, HuskTest


class Front(HuskTest):
    def printed(self, text):
        return self.husk("run", self.write(text)).stdout.strip()

    def test_what_is_missing_says_so_and_points_to_pytorch(self):
        for statement, error, name in [
            ("torch.fft", "AttributeError", "torch.fft"),
            ("torch.ones(1).cuda()", "AttributeError", "Tensor.cuda"),
            ("import torch.distributed", "ModuleNotFoundError", "torch.distributed"),
            ("import torch.nn.utils.rnn", "ModuleNotFoundError", "torch.nn.utils.rnn"),
            ("import functorch.dim", "ModuleNotFoundError", "functorch.dim"),
            ("from torch import complex64", "ImportError", "torch.complex64"),
            ("from torch.nn.functional import grid_sample", "ImportError", "grid_sample"),
            ("torch.ones(1, pin_memory=True)", "TypeError", "pin_memory=True"),
            ("torch.ones(1).to('cuda')", "NotImplementedError", "'cuda'"),
        ]:
            with self.subTest(statement):
                message = self.husk("run", self.write(statement), status=1).stderr
                self.assertRegex(message, rf"(?s)\n{error}: .*{name}.*--pytorch")

    def test_a_fill_of_an_expanded_view_counts_each_element_once(self):
        self.assertEqual(self.printed("""
            def f(x):
                y = x * x
                y.expand(2, 3)[:, :2].fill_(5)
                return y.sum()
            x = torch.tensor([1., 2., 3.])
            print(torch.func.grad(f)(x), torch.func.functionalize(f)(x))"""),
                         "tensor([0., 0., 6.]) tensor(19.)")

    def test_a_followed_write_to_overlapping_windows_is_refused(self):
        script = self.write("""
            torch.func.grad(lambda x: (x * x).unfold(0, 2, 1).mul_(2).sum())(torch.ones(3))""")
        self.assertIn("overlap in memory", self.husk("run", script, status=1).stderr)

    def test_the_docs_list_what_there_is(self):
        self.assertEqual(self.husk("run", ROOT / "docs/list_operators.py").stdout,
                         (ROOT / "docs/operators.md").read_text())

    def test_compile_runs_eagerly_and_says_so_once(self):
        done = self.husk("run", self.write("""
            print(torch.compile(torch.neg)(torch.compile(mode="default")(torch.ones)(1)))"""))
        self.assertEqual((done.stdout, done.stderr.count("eagerly")), ("tensor([-1.])\n", 1))

    def test_cycles_through_hooks_and_contexts_are_collected(self):
        self.assertEqual(self.printed("""
            import gc, weakref
            class Keep(torch.autograd.Function):
                @staticmethod
                def forward(ctx, x):
                    ctx.output = x * 2
                    return ctx.output
            def cycles():
                w = torch.ones(1, requires_grad=True)
                y = w * 2
                y.register_hook(lambda gradient: y)
                return weakref.ref(y), weakref.ref(Keep.apply(w))
            alive = cycles()
            gc.collect()
            print([tensor() for tensor in alive])"""), "[None, None]")

    def test_a_tensor_has_one_object_which_is_collected_in_a_cycle(self):
        self.assertEqual(self.printed("""
            import gc, weakref
            x = torch.ones(2)
            vmap(lambda lane: print(debug_unwrap(lane) is x) or lane)(x)
            x.itself, alive = x, weakref.ref(x)
            del x
            gc.collect()
            print(alive())"""), "True\nNone")

    def test_an_exception_passes_through_transforms_unchanged(self):
        self.assertEqual(self.printed("""
            error = OSError(5, "mine")
            def f(x):
                raise error
            try:
                hessian(f)(torch.ones(2))
            except OSError as caught:
                print(caught is error, caught.__context__)"""), "True None")

    def test_numpy_copies_and_pickles(self):
        self.assertEqual(self.printed("""
            import copy, pickle, numpy
            x = torch.tensor(numpy.arange(6.0).reshape(2, 3).T[::2]) * numpy.float32(2)
            print(x.dtype, numpy.asarray(pickle.loads(pickle.dumps(copy.deepcopy(x)))).tolist())
            print((numpy.float64(2) * x[numpy.int64(1)]).numpy())"""),
                         "torch.float64 [[0.0, 6.0], [4.0, 10.0]]\n[ 8. 20.]")

    def test_calls_leave_no_objects_behind(self):
        growth = self.printed("""
            import contextlib, gc, sys
            class Exp(torch.autograd.Function):
                generate_vmap_rule = True
                forward = staticmethod(torch.exp)
                setup_context = staticmethod(lambda ctx, _, y: ctx.save_for_backward(y))
                backward = staticmethod(lambda ctx, g: g * ctx.saved_tensors[0])
            def work():
                for _ in range(300):
                    x = torch.tensor([[1.0, 2.0]])
                    vmap(hessian(lambda v: v[[0, 1]].max(0).values ** 3))(x).tolist()
                    vjp(torch.sin, x)[1](x)
                    functionalize(torch.Tensor.t_)(torch.from_numpy(x.numpy()))
                    y = x.clone().requires_grad_()
                    y.register_hook(torch.neg)
                    vmap(Exp.apply)(y).sum().backward()
                    with contextlib.suppress(RuntimeError):
                        vmap(lambda v: v.item())(x)
                gc.collect()
                sys._clear_type_cache()
                return sys.getallocatedblocks()
            with husk.record("a.husk"):
                *_, before, after = [work() for _ in range(3)]
                print(after - before)""")
        self.assertLess(int(growth), 10)
