"""Gradient of the squared angle between each robot's heading and the goal."""
import torch
from torch.func import grad, vmap

goal = torch.tensor([0.0, 1.0])


def misalignment(heading):
    unit = heading / heading.norm()
    cosine = unit @ goal
    angle = torch.acos(cosine)  # blame: non-finite [2]
    return angle ** 2


headings = torch.tensor([[1.0, 1.0], [2.0, -0.5], [0.0, 2.0], [-1.0, 0.3]])
steps = vmap(grad(misalignment))(headings)
print(steps)
print(steps.mean(0))
