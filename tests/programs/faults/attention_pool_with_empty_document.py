"""Attention-pool a padded batch of documents and average the summaries."""
import torch
from torch.func import vmap

query = torch.tensor([0.5, -0.25])


def summarise(tokens, length):
    padding = torch.arange(tokens.shape[0]) >= length
    scores = (tokens @ query).masked_fill(padding, float("-inf"))
    weights = torch.softmax(scores, dim=0)  # blame: non-finite [3]
    return weights @ tokens


torch.manual_seed(0)
documents = torch.randn(5, 4, 2)
lengths = torch.tensor([4, 2, 3, 0, 1])
summaries = vmap(summarise)(documents, lengths)
print(summaries)
print(summaries.mean(0))
