"""Place functionalize inside and outside vmap, grad and jvp."""
import torch
from torch.func import functionalize, grad, jvp, vmap


def smooth(x):
    y = x.clone()
    grid = y.view(2, 2)
    grid.mul_(x[:2])
    y.add_(x.sin())
    return grid


def score(x):
    return (smooth(x) ** 2).sum()


x = torch.tensor([0.5, -1.0, 1.5, 2.0])
batch = torch.stack([x, x / 2 + 0.25])
direction = torch.tensor([1.0, 0.0, -1.0, 0.5])

print("vmap outside", vmap(functionalize(smooth))(batch).tolist())
print("vmap inside", functionalize(vmap(smooth))(batch).tolist())
print("grad outside", grad(functionalize(score))(x).tolist())
print("grad inside", functionalize(grad(score))(x).tolist())
print("jvp outside", jvp(functionalize(smooth), (x,), (direction,))[1].tolist())
print("jvp inside", functionalize(lambda t, d: jvp(smooth, (t,), (d,))[1])(x, direction).tolist())
print("innermost", vmap(grad(functionalize(score)))(batch).tolist())
print(
    "without views", vmap(grad(functionalize(score, remove="mutations_and_views")))(batch).tolist()
)


def decay(row):
    row.mul_(0.5)
    return row.sum()


for label, f in [
    ("vmap outside", vmap(functionalize(decay))),
    ("vmap inside", functionalize(vmap(decay))),
]:
    target = batch.clone()
    print(label, f(target).tolist(), "input now", target.tolist())
