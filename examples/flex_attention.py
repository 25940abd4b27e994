"""Per-sample gradients through a sliding window with ALiBi. The viewer recomputes the scores."""
import torch
from torch import Tensor
from torch.func import grad, vmap
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

SAMPLES, HEADS, LENGTH, WIDTH, WINDOW = 3, 4, 96, 8, 40
slopes = torch.tensor([0.2, 0.1, 0.05, 0.025])


def alibi(score: Tensor, batch: Tensor, head: Tensor, query: Tensor, key: Tensor) -> Tensor:
    distance = query - key
    return score - slopes[head] * distance


def window(batch: Tensor, head: Tensor, query: Tensor, key: Tensor) -> Tensor:
    is_past = key <= query
    return is_past & (query - key < WINDOW)


mask = create_block_mask(window, None, None, LENGTH, LENGTH, device="cpu", BLOCK_SIZE=16)


def loss(weights: Tensor, tokens: Tensor) -> Tensor:
    q, k, v = (tokens @ weight for weight in weights)
    mixed: Tensor = flex_attention(q, k, v, score_mod=alibi, block_mask=mask)
    return mixed.square().mean()


torch.manual_seed(0)
weights = torch.randn(3, WIDTH, WIDTH) / WIDTH**0.5
samples = torch.randn(SAMPLES, 1, HEADS, LENGTH, WIDTH)
gradients = vmap(grad(loss), in_dims=(None, 0))(weights, samples)
print(gradients.flatten(1).norm(dim=1).tolist())
