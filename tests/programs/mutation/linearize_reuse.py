"""Linearize once, then apply the linear map to many tangents without rerunning the function."""
import torch
from torch.func import jvp, linearize

calls = []


def response(m, x):
    calls.append(1)
    y = torch.tanh(m @ x)
    return y * x.exp(), y.sum()


m = torch.tensor([[0.5, -0.2], [0.3, 0.9]])
x = torch.tensor([0.4, -0.6])
(vector, total), push = linearize(response, m, x)
print("value", vector.tolist(), total.item())

calls_before = len(calls)
tangents = [
    (torch.zeros(2, 2), torch.tensor([1.0, 0.0])),
    (torch.eye(2), torch.zeros(2)),
    (m.T.contiguous(), x * 3),
]
pushed = [push(*t) for t in tangents]
print("extra calls", len(calls) - calls_before)
for t, (dvector, dtotal) in zip(tangents, pushed):
    expected = jvp(response, (m, x), t)[1]
    print(
        "tangent", dvector.tolist(), dtotal.item(), torch.allclose(dvector, expected[0], atol=1e-5)
    )

value, push_dict = linearize(lambda p: {"product": p["a"] * p["b"].sin()}, {"a": x, "b": x + 1})
print(
    "dict", value["product"].tolist(), push_dict({"a": torch.ones(2), "b": x})["product"].tolist()
)
for label, bad in [("shape", torch.zeros(3)), ("dtype", torch.zeros(2, dtype=torch.float64))]:
    try:
        push(m, bad)
    except Exception as e:
        print("wrong tangent", label, type(e).__name__)
