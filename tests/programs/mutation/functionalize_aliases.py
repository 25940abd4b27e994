"""Overlapping views stay consistent when functionalize replays writes between them."""
import torch
from torch.func import functionalize


def shuffle(x):
    grid = x.view(3, 4)
    left, right = grid[:, :3], grid[:, 1:]
    diagonal = right.diagonal()
    column = grid.permute(1, 0)[2]
    left.add_(1)
    before = column.clone()
    diagonal.mul_(-2)
    right[1].copy_(column * 10)
    top, bottom = grid.split([1, 2])
    top.squeeze(0)[::3].fill_(0.5)
    bottom.unbind(1)[0].sub_(before[1:])
    return before, column, diagonal, x.sum()


reference_input = torch.arange(12.0)
reference = shuffle(reference_input)
for remove in ["mutations", "mutations_and_views"]:
    x = torch.arange(12.0)
    outputs = functionalize(shuffle, remove=remove)(x)
    print(remove, [t.tolist() for t in outputs])
    print("  input", x.tolist())
    print(
        "  as eager",
        torch.equal(x, reference_input),
        [torch.equal(a, b) for a, b in zip(outputs, reference)],
    )

for remove in ["mutations", "mutations_and_views"]:
    x = torch.arange(4.0)
    head = functionalize(lambda t: t[:2], remove=remove)(x)
    head.add_(100)
    print(remove, "write to a returned slice", head.tolist(), x.tolist())
