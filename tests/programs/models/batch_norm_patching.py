"""Batch norm under vmap: running statistics raise, and eval mode or patching the model fixes it."""
import torch
from torch import nn
from torch.func import functional_call, grad, replace_all_batch_norm_modules_, vmap

torch.manual_seed(10)
net = nn.Sequential(
    nn.Conv2d(1, 2, 2),
    nn.BatchNorm2d(2),
    nn.Tanh(),
    nn.AdaptiveAvgPool2d(1),
    nn.Flatten(),
    nn.Linear(2, 1),
)
groups = torch.randn(3, 2, 1, 4, 4) * 2 + 0.5
norm = net[1]

print("training output", net(groups[0]).flatten().tolist())
print(
    "running",
    norm.running_mean.tolist(),
    norm.running_var.tolist(),
    norm.num_batches_tracked.item(),
)
try:
    vmap(net)(groups)
except Exception as e:
    print("shared statistics under vmap", type(e).__name__)

own = {name: torch.stack([b] * 3) for name, b in net.named_buffers() if "running" in name}
vmap(lambda buffers, x: functional_call(net, buffers, (x,)))(own, groups)
print("statistics per group", own["1.running_mean"].tolist(), own["1.running_var"].tolist())

net.eval()
print("eval", vmap(net)(groups).flatten(1).tolist())

net.train()
returned = replace_all_batch_norm_modules_(net)
print(
    "patched",
    returned is net,
    norm.track_running_stats,
    norm.running_mean is None,
    len(list(net.buffers())),
)
print("per group", vmap(net)(groups).flatten(1).tolist())
print(
    "same as a loop",
    torch.allclose(vmap(net)(groups), torch.stack([net(g) for g in groups]), atol=1e-5),
)

params = {name: p.detach() for name, p in net.named_parameters()}
grads = vmap(
    grad(lambda p, x: (functional_call(net, p, (x,)) - 2).square().sum()), in_dims=(None, 0)
)(params, groups)
for name in ["0.weight", "1.weight", "1.bias", "5.weight"]:
    print(name, grads[name].flatten(1).tolist())
