"""chunk_size changes how often the body runs but not what vmap and jacrev return."""
import torch
from torch.func import debug_unwrap, grad, jacrev, vmap

xs = torch.linspace(-1, 1, 10).reshape(2, 5)
w = torch.tensor([0.5, -1.5])
sizes = []


def body(x, w):
    sizes.append(debug_unwrap(x).shape[1])
    return {"scaled": x * w, "total": x.dot(w).tanh()}


for chunk in [None, 1, 2, 5, 8]:
    sizes.clear()
    out = vmap(body, in_dims=(1, None), out_dims={"scaled": 1, "total": 0}, chunk_size=chunk)(xs, w)
    print("chunk", chunk, "calls", sizes, tuple(out["scaled"].shape), out["total"].tolist())
print("scaled", out["scaled"].tolist())


def loss(w):
    return vmap(lambda x: x.dot(w).sin(), in_dims=1, chunk_size=2)(xs).sum()


print("grad through chunks", grad(loss)(w).tolist())
target = xs.clone()
vmap(lambda x: x.mul_(w), in_dims=1, chunk_size=3)(target)
print("written through chunks", target.tolist())

for chunk in [None, 1, 3]:
    print("jacrev chunk", chunk, jacrev(lambda w: (w @ xs).exp(), chunk_size=chunk)(w).tolist())
for label, thunk in [
    ("vmap", lambda: vmap(torch.sin, chunk_size=0)(xs)),
    ("jacrev", lambda: jacrev(torch.sin, chunk_size=-1)(w)),
]:
    try:
        thunk()
    except Exception as e:
        print(label, "bad chunk size", type(e).__name__)
