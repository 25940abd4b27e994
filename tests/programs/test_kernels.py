"""The kernels' threads."""
import os

from support import HuskTest


class Threads(HuskTest):
    def printed(self, text):
        threads = os.environ | {"OMP_NUM_THREADS": "3"}
        return self.husk("run", self.write(text), env=threads).stdout.strip()

    def test_they_give_what_small_pieces_give(self):
        self.assertEqual(self.printed("""
            import torch.nn.functional as F
            x, filters = torch.randn(37, 3, 59, 61).double(), torch.randn(2, 3, 3, 2).double()
            for f in (lambda t: t.mT * t[..., :1, :].mT - t[..., :1, :1], lambda t: t @ t.mT,
                      lambda t: F.conv2d(t, filters, padding=1), lambda t: F.max_pool2d(t, 3, 1),
                      lambda t: t.sum(-1), lambda t: t.amax(-2), lambda t: t.cumsum(-2),
                      lambda t: t.logsumexp((-3, -1)), lambda t: F.layer_norm(t, [61])):
                print(torch.allclose(f(x), torch.stack([f(piece) for piece in x]), 0, 1e-12))
        """).split(), ["True"] * 9)

    def test_sums_of_slices_do_not_depend_on_their_number(self):
        self.assertEqual(self.printed("""
            x = torch.randn(4099, 3, 67)
            shared = x.sum(0)
            torch.set_num_threads(1)
            print(torch.equal(shared, x.sum(0)), torch.allclose(shared, sum(x.double()).float()))
        """), "True True")

    def test_both_sides_of_a_fork_can_use_them(self):
        self.assertEqual(self.printed("""
            import os, signal
            def total():
                return int((torch.ones(1 << 20) * 2).sum().item())
            before = total()
            if os.fork() == 0:
                signal.alarm(20)
                os._exit(total() != before)
            print(os.wait()[1], total())
        """), f"0 {1 << 21}")
