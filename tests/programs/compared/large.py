"""Tensors large enough for the kernels to work in tiles and on several threads."""
import torch
import torch.nn.functional as F  # noqa: F401
from torch.func import grad, vmap  # noqa: F401

EXPRESSIONS = """x * x[0]; x.T + x[:, 0]; x[:, :1] - x[:1, ::2]; torch.where(x[0] > 0, x, x[:, 3:4])
    x @ x.T; x.T @ x[:, 0]; x[:, 1:] @ x[0, 1:]; x[:3] @ x.T; x.view(7, 99, 401) @ x[:401, :33]
    x.view(7, 401, 99).mT @ x.view(7, 401, 99); x.sum(0); x.amax(1); x.gather(0, x.argsort(0)[:50])
    F.conv2d(a, f, padding=1); F.conv2d(a, f, padding=(3, 2), stride=(2, 1), dilation=2)
    F.conv2d(a, f[:, :2], groups=3, padding='same'); F.conv_transpose2d(a, f, stride=2, padding=1)
    F.conv3d(a.view(2, 2, 9, 61, 67), f.view(2, 2, 9, 3, 3), padding=(4, 1, 1))
    vmap(F.conv2d)(a.view(2, 3, 6, 61, 67), f.view(2, 3, 6, 3, 3))
    F.max_pool2d(a, 3, 2, 1); F.avg_pool2d(a, 3, 1, 1); F.adaptive_max_pool2d(a, (25, 30))"""
WEIGHTS = torch.arange(1 << 20, dtype=torch.float64).sin()


def digest(tensor):
    """Changes if any element changes or moves."""
    return tensor.flatten() @ WEIGHTS[:tensor.numel()]


torch.manual_seed(0)
shapes = dict(x=(693, 401), a=(6, 6, 61, 67), f=(6, 6, 3, 3))
tensors = {name: torch.randn(shape, dtype=torch.float64) for name, shape in shapes.items()}
for expression in map(str.strip, EXPRESSIONS.replace("\n", ";").split(";")):
    def f(values):
        return digest(eval(expression, globals(), dict(values)))

    gradients = [digest(gradient).item() for gradient in grad(f)(tensors).values()]
    print(expression, "->", f(tensors).item(), gradients)
