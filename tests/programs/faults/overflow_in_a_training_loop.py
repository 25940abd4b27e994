"""Plain autograd, with too large a step."""

import torch

weight = torch.tensor([3.0], requires_grad=True)
for _ in range(3):
    loss = torch.exp(weight * weight).sum()  # blame: non-finite
    loss.backward()
    with torch.no_grad():
        weight -= weight.grad
    weight.grad = None
print(weight.tolist())
