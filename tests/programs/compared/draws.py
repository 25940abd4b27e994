"""Seeded random draws: plainly, from a generator of their own, and under vmap."""
import copy

import torch
from _expressions import report
from torch.func import grad, vmap

# p holds probabilities, and is [2, 9].
DRAWS = """torch.rand_like(p); torch.rand_like(p.T); torch.randn_like(p); torch.randn_like(p.T)
    torch.randn_like(p[0], dtype=torch.float64); torch.randint_like(p, 5)
    torch.randint_like(p, -3, 3); torch.bernoulli(p); p.double().bernoulli(); p.T.bernoulli()
    torch.bernoulli(p, 0.3); p.T.bernoulli(0.6); (p + 1).bernoulli(); p.bernoulli(-0.1)
    torch.normal(p, 2.0); torch.normal(1.0, p); torch.normal(p[0], p); torch.normal(p)
    torch.normal(p, -1.0); torch.normal(p, -p); torch.normal(1.0, 2.0, (3, 6))
    torch.normal(0, 1, size=(2,), dtype=torch.float64); p.multinomial(1); p.multinomial(4)
    p[0].multinomial(9); p.multinomial(12, replacement=True); p[0].double().multinomial(3, True)
    p.multinomial(10); p.multinomial(0); (-p).multinomial(2); (p * 0).multinomial(2, True)
    (p / 0).multinomial(1); p[None].multinomial(1)
    torch.randint(3, (2,), dtype=torch.bool); torch.randint(2 ** 32, (2,), dtype=torch.int32)"""
OWN = """torch.rand(3, generator=g); torch.randn(2, 9, generator=g)
    torch.randint(9, (3,), generator=g); torch.randperm(5, generator=g); p.bernoulli(generator=g)
    torch.normal(p, p, generator=g); p.multinomial(2, generator=g); torch.rand(2, generator=None)
    torch.rand(2, generator=3); torch.rand(2, generator=torch.default_generator)
    torch.rand(2, generator=torch.Generator()); torch.rand(2, generator=copy.deepcopy(g))
    torch.randn(1, generator=g.clone_state())
    torch.tensor([g.initial_seed(), torch.initial_seed()]); g.set_state(p)
    g.manual_seed(2 ** 64); torch.rand(2, generator=torch.manual_seed(-5))"""
MAPPED = "torch.rand_like(p); torch.randint_like(p, 5); fixed.bernoulli(); fixed.multinomial(2)"
# PyTorch refuses these under randomness="same", where the engine shares the uniform draws.
BY_LANE = "p.bernoulli(); torch.normal(p, 2.0); p.multinomial(2); p.multinomial(3, True)"


def each(expressions):
    for expression in expressions.replace("\n", ";").split(";"):
        torch.manual_seed(3)
        yield expression.strip(), eval(f"lambda p: {expression}")


torch.manual_seed(0)
p = torch.rand(2, 9)
fixed = p[0]
g = torch.Generator().manual_seed(7)

# The draw that follows shows how far the process's stream has moved.
for label, draw in each(f"{DRAWS};{OWN}"):
    report(label, lambda: (draw(p), torch.rand(1)))
for randomness in ["error", "different", "same"]:
    for label, draw in each(MAPPED if randomness == "same" else f"{MAPPED};{BY_LANE}"):
        report(f"{randomness} {label}", lambda: vmap(draw, randomness=randomness)(p))
for label, draw in each("torch.normal(p, p); p.bernoulli(); torch.rand_like(p)"):
    report(f"grad {label}", lambda: grad(lambda p: (draw(p) * p).sum())(p))

torch.randn(1)  # leaves half a pair of normal draws waiting
state = torch.get_rng_state()
with torch.random.fork_rng():
    report("forked", lambda: torch.randn(3))
report("after the fork", lambda: torch.randn(3))
torch.set_rng_state(state)
report("restored", lambda: torch.randn(3))
report("handed over", lambda: torch.randn(3, generator=copy.copy(g).set_state(state)))
