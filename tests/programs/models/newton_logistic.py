"""Fit logistic regression by Newton steps, solved directly and by conjugate gradients."""
import torch
import torch.nn.functional as F
from torch.func import grad, hessian, jvp, vjp

torch.manual_seed(5)
x = torch.cat([torch.randn(10, 2), torch.ones(10, 1)], dim=1).double()
y = (x[:, 0] - x[:, 1] + torch.randn(10) > 0).double()


def loss(w):
    return F.binary_cross_entropy_with_logits(
        F.linear(x, w.unsqueeze(0)).squeeze(1), y
    ) + 0.05 * w.dot(w)


def hvp(w, v):
    return jvp(grad(loss), (w,), (v,))[1]


def conjugate_gradients(apply, target, steps):
    solution, residual, direction = torch.zeros_like(target), target.clone(), target.clone()
    for _ in range(steps):
        image, energy = apply(direction), residual.dot(residual)
        length = energy / direction.dot(image)
        solution += length * direction
        residual -= length * image
        direction = residual + residual.dot(residual) / energy * direction
    return solution


w = torch.tensor([0.2, 0.4, -0.3], dtype=torch.float64)
v = torch.tensor([1.0, -2.0, 0.5], dtype=torch.float64)
print("hessian", hessian(loss)(w).tolist())
print("forward over reverse", hvp(w, v).tolist())
print("reverse over reverse", vjp(grad(loss), w)[1](v)[0].tolist())
print("reverse over forward", grad(lambda p: jvp(loss, (p,), (v,))[1])(w).tolist())

for step in range(3):
    g = grad(loss)(w)
    direct = torch.linalg.solve(hessian(loss)(w), g)
    iterative = conjugate_gradients(lambda d: hvp(w, d), g, 3)
    w = w - direct
    print("step", step, loss(w).item(), w.tolist(), torch.allclose(direct, iterative, atol=1e-6))
print("correct", ((x @ w > 0) == y.bool()).sum().item())
