"""The functions of torch.nn.functional."""
import torch
from _expressions import examine_all

# x and y are [2, 3], v is [3], s is 0-d, c is [2, 3, 4], e is [0, 3] and p is [2, 3] in (0, 1).
# k holds the activations' kinks and far ends. a is a batch of images, [2, 2, 4, 5], and t one with
# ties. f and h are filters, [4, 2, 2, 3] and [2, 1, 2, 2]. i is [2, 3] and below 3; m is a mask.
ACTIVATIONS = """celu elu gelu hardshrink hardsigmoid hardswish hardtanh leaky_relu logsigmoid mish
    relu6 selu silu softplus softshrink softsign tanhshrink""".split()
LOSSES = """mse_loss l1_loss smooth_l1_loss huber_loss kl_div binary_cross_entropy_with_logits
    cross_entropy soft_margin_loss""".split()

EXPRESSIONS = [
    *(f"F.{op}({a})" for op in ACTIVATIONS for a in "ksei"),
    *(f"F.{op}(x, p, reduction='{how}')" for op in LOSSES for how in ["none", "mean", "all"]),
    *(f"F.pad({a}, '{mode}')" for mode in ["constant", "reflect", "replicate", "circular"]
      for a in ["x, (2, 1)", "a[0], (-1, 2, 1, 0)", "x, (3, 0)", "v, (1, 1)"]),
    *(f"F.interpolate(a[:1], {size}, mode='{mode}')"
      for mode in ["nearest", "nearest-exact", "bilinear", "area"]
      for size in ["(3, 7)", "scale_factor=1.5"]),
    """F.elu(k, 0.5); F.celu(k, 2.0); F.celu(k, 0); F.leaky_relu(k, 0.2, False)
    F.softplus(k, 2, 3); F.gelu(k, approximate='tanh'); F.gelu(k, approximate='erf')
    F.hardtanh(k, -3, 0.5); F.hardtanh(k, 1, 0); F.threshold(k, 0.5, 9); F.threshold(i, 1, 9)
    F.glu(c); F.glu(c, 0); F.glu(x); F.prelu(c, v); F.prelu(k, s); F.prelu(c, x[:, 0])
    F.softmin(x, 0); F.softmax(c); F.log_softmax(x); F.relu(x * 1, True)
    F.elu(x * 1, inplace=True); F.silu(x * 1, inplace=True); F.mse_loss(x, v); F.mse_loss(x, c)
    F.mse_loss(e, e); F.mse_loss(x, y, weight=p); F.mse_loss(x, y, False)
    F.l1_loss(x, y, reduce=False); F.l1_loss(x, x); F.l1_loss(s, s * 2)
    F.l1_loss(x, y, weight=p); F.smooth_l1_loss(k, k * 0, beta=3)
    F.smooth_l1_loss(x, y, beta=0); F.huber_loss(k, k * 0, delta=0.5)
    F.huber_loss(x, y, weight=p); F.huber_loss(x, y, delta=0)
    F.binary_cross_entropy(p, p.flip(0), d); F.binary_cross_entropy(x, p)
    F.binary_cross_entropy(p.round(), m.double(), reduction='none')
    F.binary_cross_entropy(p, v); F.binary_cross_entropy_with_logits(k, k.sigmoid())
    F.binary_cross_entropy_with_logits(x, v)
    F.binary_cross_entropy_with_logits(x, p, d, pos_weight=d)
    F.margin_ranking_loss(x, y, p, 0.3); F.kl_div(x, y, reduction='batchmean', log_target=True)
    F.kl_div(x, m.double(), reduction='sum'); F.cross_entropy(x, i[:, 0])
    F.cross_entropy(v, i[0, 0]); F.cross_entropy(v, i[0, :1])
    F.cross_entropy(c.mT, i, ignore_index=1); F.cross_entropy(x, i[0]); F.cross_entropy(x, i)
    F.cross_entropy(x, i[:, 0], d, label_smoothing=0.2, ignore_index=2)
    F.cross_entropy(e, i[:0, 0]); F.cross_entropy(x, p, d, label_smoothing=0.1)
    F.cross_entropy(x, i[:, 0] + 3); F.cross_entropy(x, p[:, 0]); F.cross_entropy(x, i[:, :1])
    F.cross_entropy(x, i[:, 0].int()); F.nll_loss(x, i[:, 1], d)
    F.nll_loss(c.mT, i, reduction='none'); F.nll_loss(x, i[:, 0] * 0 - 100)
    F.nll_loss(x, i[:, 0], d[:2]); F.nll_loss(x, i[:, 0] - 3)
    F.nll_loss(v, i[0, 0], reduction='sum'); F.layer_norm(x, (3,), v, y[0])
    F.layer_norm(c, [3, 4], eps=0.1); F.layer_norm(x, (2,)); F.layer_norm(e, (3,))
    F.layer_norm(x, (3,), y); F.rms_norm(x, (3,), v); F.rms_norm(c, (3, 4))
    F.group_norm(c, 3, v, x[0]); F.group_norm(a, 1); F.group_norm(c, 2)
    F.instance_norm(c, weight=v); F.batch_norm(c, None, None, v, x[0], True)
    F.batch_norm(x, d, d, v); F.batch_norm(x, None, None)
    F.batch_norm(x[:1], None, None, training=True); F.batch_norm(x, d[:2], d[:2])
    F.instance_norm(c, d, d, use_input_stats=False); F.normalize(x); F.normalize(c, 1, (0, 2))
    F.normalize(x * m[0, 1]); F.cosine_similarity(x, v); F.cosine_similarity(x, y[:1], 0)
    F.cosine_similarity(x * 0, y); F.pairwise_distance(x, y)
    F.pairwise_distance(x, v, 1, 0.1, True); F.conv2d(a, f, c[0, 0])
    F.conv2d(a[0], f, None, (2, 1), (1, 2)); F.conv2d(a, h, groups=2)
    F.conv2d(a, f, dilation=2); F.conv2d(a[0], f[:1], padding='same'); F.conv2d(a, h)
    F.conv2d(a, f, dilation=3); F.conv2d(a, f.float()); F.conv2d(a, f, v); F.conv2d(a[:0], f)
    F.conv2d(a, f, stride=0); F.conv2d(a, f, stride=2, padding='same'); F.conv2d(x, f)
    F.conv1d(c, c, stride=3, padding=4); F.conv1d(x, f[..., 0, :2], padding='valid')
    F.conv3d(a[None], f[None, :2], padding=(1, 0, 0), stride=2)
    F.conv_transpose1d(c, c.transpose(0, 1)); F.conv_transpose2d(a[0], h, x[:, 0], 2, 1, 1, 2)
    F.conv_transpose2d(a[0], h, dilation=(1, 2)); F.conv_transpose2d(a, h, output_padding=1)
    F.conv_transpose2d(a, f); F.max_pool2d(a, 2)
    F.max_pool2d(t, (2, 3), 1, 1, return_indices=True); F.max_pool2d(a, 5)
    F.max_pool2d(a[0], 2, 2, 1, 1, True); F.max_pool2d(a, 2, dilation=2, ceil_mode=True)
    F.max_pool2d(a, 2, padding=2); F.max_pool2d(a[:0], 2); F.max_pool2d(a.log(), 2, 1)
    F.max_pool1d(c, 3, 1, return_indices=True); F.max_pool1d(x, 2); F.max_pool3d(a, 2)
    F.avg_pool2d(a, 2); F.avg_pool2d(a, 3, 2, 1, True); F.avg_pool2d(a, 3, 2, 1, True, False)
    F.avg_pool2d(a[0], (1, 2), divisor_override=3); F.avg_pool1d(c, 2, 1, 1); F.avg_pool3d(a, 2)
    F.avg_pool1d(x, 2, ceil_mode=True); F.avg_pool2d(a[:0], 2); F.adaptive_avg_pool1d(c, 3)
    F.adaptive_avg_pool1d(x, 5); F.adaptive_avg_pool2d(a, 1)
    F.adaptive_avg_pool2d(a, (None, 3)); F.adaptive_max_pool2d(t, (3, 2), True)
    F.adaptive_max_pool1d(c, 3); F.adaptive_avg_pool3d(a, 2); F.pad(x, (1, 0), value=2.5)
    F.pad(i, (0, 0, 1, 1)); F.pad(x, (1,)); F.pad(x, (-2, -2)); F.pad(e, (0, 0, 1, 0))
    F.pad(s, ()); F.interpolate(c, 7, mode='linear', align_corners=True); F.embedding(i, y.T)
    F.embedding(i, y.T, 1); F.embedding(i, y.T, scale_grad_by_freq=True); F.embedding(i, x)
    F.embedding(p, x); F.embedding(i[0, 0], y.T); F.embedding(i, y.T, 3)
    F.embedding(i, d.outer(d), max_norm=2.0); F.one_hot(i); F.one_hot(i, 4); F.one_hot(i, 2)
    F.one_hot(i - 1); F.one_hot(i[:0], 2); F.one_hot(i[:0]); F.one_hot(p)
    F.dropout(x, 0.5, False); F.dropout(x, 1); F.dropout(x, 0); F.dropout(x, 2)
    F.dropout2d(a, training=False)""",
    *(f"F.scaled_dot_product_attention({a})" for a in [
        "c, c.flip(0), c * 2", "x, y, p, m[:, :2]", "x, y, p, m[:, :2] & m[0, 1]",
        "c[:, :2], c, c, is_causal=True",
        "c, c, c, v, is_causal=True", "c, c, c, v, scale=0.3", "x, c, c",
        "f.flatten(1, 2), f[:2].flatten(1, 2), f[2:].flatten(1, 2), enable_gqa=True"]),
]

# PyTorch lacks these derivatives and this batching rule, and the engine has them.
BEYOND_PYTORCH = (r"(grad|jvp) F.soft_margin|(vmap|grad) F.cross_entropy\(v, i\[0, :1|"
                  r"jvp F.scaled_dot_product_attention\([cf]")
# At 0 PyTorch's tangent has one slope and its gradient the other. The engine has the gradient's.
INCONSISTENT = r"jvp F.prelu\(k"


def draw():
    shapes = dict(x=(2, 3), y=(2, 3), v=(3,), s=(), c=(2, 3, 4), e=(0, 3), a=(2, 2, 4, 5),
                  f=(4, 2, 2, 3), h=(2, 1, 2, 2))
    reals = {name: torch.randn(shape, dtype=torch.float64) for name, shape in shapes.items()}
    reals["p"] = torch.rand(2, 3, dtype=torch.float64)
    reals["t"] = torch.randn(1, 4, 5, dtype=torch.float64).round()
    reals["k"] = torch.tensor([-900, -3, -1, -0.5, 0, 0.5, 1, 3, 6, 21, 900], dtype=torch.float64)
    return reals, dict(i=torch.tensor([[1, 2, 1], [0, 1, 2]]),
                       m=torch.tensor([[1, 0, 1], [0, 1, 1]]) > 0,
                       d=torch.tensor([0.5, 1, 2], dtype=torch.float64))


examine_all(EXPRESSIONS, draw, f"{BEYOND_PYTORCH}|{INCONSISTENT}")
