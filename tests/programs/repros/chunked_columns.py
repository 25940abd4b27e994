"""A chunked vmap over a pytree, with its own in_dims and out_dims."""
import torch
from torch.func import vmap


def ratio(pair, scale):
    share = pair["a"] / pair["b"]  # blame: non-finite
    return {"share": share * scale, "top": pair["a"].max()}


pair = {"a": torch.arange(10.0).reshape(2, 5), "b": torch.tensor([[1., 2], [3, 4], [5, 6], [7, 0],
                                                                  [2, 2]])}
print(vmap(ratio, in_dims=({"a": 1, "b": 0}, None), out_dims=({"share": 1, "top": 0}),
           chunk_size=2)(pair, torch.tensor(2.0)))
