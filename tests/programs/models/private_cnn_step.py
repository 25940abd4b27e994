"""One differentially private SGD step: per-sample CNN gradients, clipped, summed and noised."""
import torch
import torch.nn.functional as F
from torch import nn
from torch.func import functional_call, grad_and_value, vmap


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Conv2d(1, 2, 3, padding=1)
        self.second = nn.Conv2d(2, 3, 2, stride=2)
        self.head = nn.Linear(12, 3)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.first(x)), 2)
        return self.head(torch.tanh(self.second(x)).flatten(1))


torch.manual_seed(0)
net = Net()
images, labels = torch.randn(4, 1, 8, 8), torch.randint(0, 3, (4,))
params = {name: p.detach() for name, p in net.named_parameters()}


def loss(params, image, label):
    return F.cross_entropy(functional_call(net, params, (image.unsqueeze(0),)), label.unsqueeze(0))


grads, losses = vmap(grad_and_value(loss), in_dims=(None, 0, 0))(params, images, labels)
print("labels", labels.tolist(), "losses", losses.tolist())
for name, g in grads.items():
    print(name, tuple(g.shape), g.flatten(1).norm(dim=1).tolist())
print("one filter", grads["first.weight"][2, 1].tolist())

F.cross_entropy(net(images), labels, reduction="sum").backward()
print(
    "sums to the batch gradient",
    [torch.allclose(grads[n].sum(0), p.grad, atol=1e-5) for n, p in net.named_parameters()],
)

norms = torch.cat([g.flatten(1) for g in grads.values()], dim=1).norm(dim=1)
scale = (1.5 / norms).clamp(max=1.0)
print("norms", norms.tolist(), "scale", scale.tolist())
for name, p in params.items():
    p -= 0.2 * (torch.einsum("b,b...->...", scale, grads[name]) + 0.1 * torch.randn(p.shape)) / 4
print("head bias", net.head.bias.tolist())
print("loss after", F.cross_entropy(net(images), labels).item())
