"""Energy in the three samples that follow the peak of each trace."""
import torch
from torch.func import vmap

WIDTH = 3


def tail_energy(trace):
    start = trace.argmax()
    stop = start + WIDTH
    tail = trace[start:stop]  # blame: data-dependent
    return (tail * tail).sum()


traces = torch.tensor([[0.1, 2.0, 1.0, 0.5, 0.2, 0.0],
                       [3.0, 1.5, 0.7, 0.3, 0.1, 0.0],
                       [0.0, 0.4, 1.8, 0.9, 0.4, 0.1]])
print(vmap(tail_energy)(traces))
