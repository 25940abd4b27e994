"""No garbage collection is needed for a tensor to go, recorded or not."""
import gc
import weakref

import torch
from torch.func import functionalize, grad, jacfwd, vmap

gc.disable()
seen = []


def f(x):
    y = x.exp()
    seen.extend([weakref.ref(x), weakref.ref(y)])
    return y.sum()


for transform in vmap, grad, jacfwd, functionalize:
    x = torch.ones(3)
    result = transform(f)(x)
    seen += weakref.ref(x), weakref.ref(result)
    del x, result
    print([each() is None for each in seen])

w = torch.ones(3, requires_grad=True)
for _ in range(2):
    (w * w).sum().backward()
    print(w.grad._version, w._use_count())
