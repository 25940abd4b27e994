"""Random draws under vmap raise, repeat or vary according to the randomness setting."""
import torch
import torch.nn.functional as F
from torch.func import grad, vmap

torch.manual_seed(4)
zeros = torch.zeros(3, 64)
draws = {
    "rand": lambda x: x + torch.rand(64),
    "randn_like": lambda x: torch.randn_like(x),
    "randint": lambda x: torch.randint(0, 1000, (64,)),
    "randperm": lambda x: torch.randperm(64),
    "uniform_": lambda x: x.clone().uniform_(),
    "dropout": lambda x: F.dropout(x + 1, 0.5),
}
for name, f in draws.items():
    try:
        vmap(f)(zeros)
    except Exception as e:
        print(name, "default", type(e).__name__)
    for mode in ["same", "different"]:
        out = vmap(f, randomness=mode)(zeros)
        print(
            name, mode, tuple(out.shape), torch.equal(out[0], out[1]), torch.equal(out[1], out[2])
        )

for outer in ["same", "different"]:
    for inner in ["same", "different"]:
        out = vmap(vmap(draws["rand"], randomness=inner), randomness=outer)(torch.zeros(2, 2, 64))
        print(
            "outer",
            outer,
            "inner",
            inner,
            torch.equal(out[0], out[1]),
            torch.equal(out[:, 0], out[:, 1]),
        )

for mode in ["same", "different"]:
    torch.manual_seed(9)
    print(mode, vmap(lambda s: s + torch.rand(2), randomness=mode)(torch.arange(3.0)).tolist())
    print("next draw", torch.rand(1).item())

masks = vmap(grad(lambda x: F.dropout(x, 0.5).sum()), randomness="different")(zeros + 1)
print("dropout gradient values", sorted(set(masks.reshape(-1).tolist())))
try:
    vmap(torch.rand_like, randomness="sometimes")(zeros)
except Exception as e:
    print("unknown setting", type(e).__name__)
