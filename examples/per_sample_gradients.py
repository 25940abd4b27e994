"""The gradient of a small network's loss, for each sample of a batch on its own."""
import torch
from torch import Tensor
from torch.func import grad, vmap

Params = dict[str, Tensor]


def predict(params: Params, x: Tensor) -> Tensor:
    hidden = torch.tanh(params["w1"] @ x + params["b1"])
    logits = params["w2"] @ hidden
    return logits


def loss(params: Params, x: Tensor, target: Tensor) -> Tensor:
    log_probs = torch.log_softmax(predict(params, x), dim=0)
    return -(target * log_probs).sum()


torch.manual_seed(0)
params = {"w1": torch.randn(12, 6) / 2, "b1": torch.zeros(12), "w2": torch.randn(3, 12) / 3}
inputs = torch.randn(8, 6)
targets = torch.eye(3)[torch.randint(3, (8,))]

grads = vmap(grad(loss), in_dims=(None, 0, 0))(params, inputs, targets)

norms = grads["w1"].flatten(1).norm(dim=1)
print("gradient norm of w1, per sample:", norms)
