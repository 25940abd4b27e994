"""Unroll a gated cell and a plain RNN cell over ragged sequences and inspect their gradients."""
import torch
from torch import nn
from torch.func import functional_call, grad, jacfwd, jacrev, vmap


class GatedCell(nn.Module):
    def __init__(self, inputs, width):
        super().__init__()
        self.from_input = nn.Linear(inputs, 2 * width)
        self.from_state = nn.Linear(width, 2 * width, bias=False)

    def forward(self, x, state):
        keep, proposal = (self.from_input(x) + self.from_state(state)).chunk(2, dim=-1)
        return keep.sigmoid() * state + (1 - keep.sigmoid()) * proposal.tanh()


torch.manual_seed(8)
cell, plain = GatedCell(2, 3), nn.RNNCell(2, 3)
sequences, lengths, goals = torch.randn(4, 3, 2), torch.tensor([4, 2, 3]), torch.randn(3, 3)


def unroll(module, params, state, sequence, length):
    for t, x in enumerate(sequence):
        state = torch.where(t < length, functional_call(module, params, (x, state)), state)
    return state


start = torch.zeros(3)
for label, module in [("gated", cell), ("plain", plain)]:
    params = {name: p.detach() for name, p in module.named_parameters()}

    def loss(params, sequence, length, goal):
        return (
            (unroll(module, params, torch.zeros_like(goal), sequence, length) - goal).pow(2).sum()
        )

    print(
        label,
        "losses",
        vmap(loss, in_dims=(None, 1, 0, 0))(params, sequences, lengths, goals).tolist(),
    )
    grads = vmap(grad(loss), in_dims=(None, 1, 0, 0))(params, sequences, lengths, goals)
    for name, g in grads.items():
        print(" ", name, g.flatten(1).norm(dim=1).tolist())
    print(
        "  memory of the start",
        jacfwd(unroll, argnums=2)(module, params, start, sequences[:, 1], lengths[1]).tolist(),
    )
    by_input = jacrev(unroll, argnums=3)(module, params, start, sequences[:, 2], lengths[2])
    print("  reach of each step", by_input.abs().sum(dim=(0, 2)).tolist())
