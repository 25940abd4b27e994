"""Number of harmonic terms needed for the sum to pass two."""
import torch


def below_limit(n, total):
    return total < 2


def add_term(n, total):
    return n + 1, total + 1.0 / (n + 1)


n = torch.tensor(0)
total = torch.tensor(0)  # blame: branch-mismatch
print(torch.while_loop(below_limit, add_term, (n, total)))
