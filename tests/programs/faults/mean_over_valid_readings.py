"""Per-station gradient of a calibration loss that ignores dropped readings."""
import torch
from torch.func import grad, vmap


def loss(gain, raw, reference):
    usable = reference >= 0
    errors = (gain * raw - reference) ** 2
    return errors[usable].mean()  # blame: data-dependent


raw = torch.linspace(0.5, 3.0, 12).reshape(3, 4)
reference = torch.tensor([[0.6, -1.0, 1.1, 1.3],
                          [1.5, 1.8, 2.0, 2.2],
                          [-1.0, -1.0, 3.0, 3.3]])
print(vmap(grad(loss), in_dims=(None, 0, 0))(torch.tensor(1.0), raw, reference))
