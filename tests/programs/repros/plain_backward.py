"""A write that spoils an ordinary backward pass."""
import torch

weight = torch.tensor([0.5, 1.5], requires_grad=True)
hidden = torch.sigmoid(weight * torch.arange(2.0))
total = hidden.sum()
hidden[0] = 0.0  # blame: saved-tensor-modified
total.backward()
