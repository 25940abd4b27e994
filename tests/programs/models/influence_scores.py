"""Rank training points by their influence on a test loss through a damped inverse Hessian."""
import torch
from torch import nn
from torch.func import functional_call, grad, hessian, vmap

torch.manual_seed(6)
model = nn.Linear(2, 3).double()
criterion = nn.CrossEntropyLoss()
labels = torch.tensor([0, 1, 2, 0, 1, 2, 0])
points = (
    torch.tensor([[1.0, 0.0], [-1.0, 1.0], [0.0, -1.0]])[labels] + 0.6 * torch.randn(7, 2)
).double()
shapes = {name: p.shape for name, p in model.named_parameters()}


def point_loss(flat, x, y):
    pieces = flat.split([shape.numel() for shape in shapes.values()])
    params = {name: piece.view(shape) for (name, shape), piece in zip(shapes.items(), pieces)}
    return criterion(functional_call(model, params, (x[None],)), y[None])


def risk(flat, weights):
    return (
        weights * vmap(point_loss, in_dims=(None, 0, 0))(flat, points, labels)
    ).mean() + 0.05 * flat.square().sum()


flat = nn.utils.parameters_to_vector(model.parameters()).detach()
uniform = torch.ones(7, dtype=torch.float64)
for _ in range(15):
    flat = flat - 0.8 * grad(risk)(flat, uniform)
print("fitted", flat.tolist(), "risk", risk(flat, uniform).item())

curvature = hessian(risk)(flat, uniform)
per_point = vmap(grad(point_loss), in_dims=(None, 0, 0))(flat, points, labels)
test_grad = grad(point_loss)(flat, torch.tensor([0.3, 0.4], dtype=torch.float64), torch.tensor(1))
response = torch.linalg.solve(curvature, test_grad)
influence = -per_point @ response / 7
print("curvature diagonal", curvature.diagonal().tolist())
print("influence", influence.tolist())
print("as a mixed derivative", grad(lambda w: -grad(risk)(flat, w).dot(response))(uniform).tolist())
print("most helpful first", influence.argsort().tolist())
print(
    "self influence",
    torch.einsum("np,pq,nq->n", per_point, torch.linalg.inv(curvature), per_point).tolist(),
)
