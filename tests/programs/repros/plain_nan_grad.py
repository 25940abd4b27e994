"""A NaN in .grad, on the second step of training."""
import torch

weight = torch.tensor([1.0, 2.0], requires_grad=True)
for target in torch.tensor([0.0, 0.0]), torch.tensor([1.0, 2.0]):
    weight.grad = None
    ((weight - target) ** 2).sum().sqrt().backward()  # blame: non-finite
print(weight.grad)
