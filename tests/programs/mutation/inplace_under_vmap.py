"""In-place arithmetic under vmap reaches the caller's storage, and needs a batched target."""
import torch
from torch.func import vmap


def attempt(label, thunk):
    try:
        print(label, thunk().tolist())
    except Exception as e:
        print(label, type(e).__name__)


def rescale(row, offset):
    result = row.mul_(2).add_(offset, alpha=0.5)
    row -= 1
    print("same object", result is row)
    return row.sum()


table = torch.arange(6.0).reshape(2, 3)
print("sums", vmap(rescale)(table, torch.tensor([10.0, 20.0])).tolist())
print("table", table.tolist())
vmap(lambda column, d: column.div_(d), in_dims=(1, 0))(table, torch.tensor([1.0, 2.0, 4.0]))
print("by column", table.tolist())
vmap(lambda row: row.copy_(torch.tensor([1.0, 2.0, 3.0])))(table[:1])
print("first row replaced", table.tolist())

rows = torch.tensor([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
attempt("into zeros", lambda: vmap(lambda r: torch.zeros(2).add_(r))(rows))
attempt("into zeros_like", lambda: vmap(lambda r: torch.zeros_like(r).add_(r))(rows))
attempt("into new_ones", lambda: vmap(lambda r: r.new_ones(2, 2).mul_(r))(rows))
attempt(
    "into an unmapped argument",
    lambda: vmap(lambda r, s: s.add_(r), in_dims=(0, None))(rows, torch.zeros(2)),
)
attempt("inner into outer", lambda: vmap(lambda r: vmap(lambda s: r.clone().add_(s))(rows))(rows))
attempt("outer into inner", lambda: vmap(lambda r: vmap(lambda s: s.clone().add_(r))(rows))(rows))
attempt("outer into both", lambda: vmap(lambda r: vmap(lambda s: (r * s).add_(r))(rows[:2]))(rows))

calls = torch.zeros(())
vmap(lambda r: r + calls.add_(1))(rows)
print("body ran", calls.item())
