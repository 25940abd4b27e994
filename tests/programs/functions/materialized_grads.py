"""Unused outputs and tangent-free inputs arrive as zeros or as None, as the Function asks."""
import torch
from torch.func import grad, jvp, vmap


def describe(t):
    return "none" if t is None else tuple(t.shape)


class SumAndGap(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(a, b, materialize):
        return a + b, a - 2 * b

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.set_materialize_grads(inputs[2])

    @staticmethod
    def backward(ctx, g_sum, g_gap):
        print("  backward got", describe(g_sum), describe(g_gap))
        g_sum = 0 if g_sum is None else g_sum
        g_gap = 0 if g_gap is None else g_gap
        return g_sum + g_gap, g_sum - 2 * g_gap, None

    @staticmethod
    def jvp(ctx, da, db, d_flag):
        print("  jvp got", describe(da), describe(db), describe(d_flag))
        da = 0 if da is None else da
        db = 0 if db is None else db
        return da + db, da - 2 * db


a = torch.tensor([1.0, 2.0])
b = torch.tensor([0.5, -1.5])
for materialize in [True, False]:
    print("materialize", materialize)

    def pick(a, b, which):
        return (SumAndGap.apply(a, b, materialize)[which] ** 2).sum()

    print("sum only", [g.tolist() for g in grad(pick, argnums=(0, 1))(a, b, 0)])
    print("gap only", [g.tolist() for g in grad(pick, argnums=(0, 1))(a, b, 1)])
    print(
        "vmap of grad",
        vmap(grad(pick), in_dims=(0, None, None))(torch.stack([a, b]), b, 1).tolist(),
    )
    print("jvp", jvp(lambda t: pick(a, t, 1), (b,), (a,))[1].item())
    leaf = b.clone().requires_grad_()
    pick(a, leaf, 0).backward()
    print("backward", leaf.grad.tolist())
