"""The tensors that the expressions on tensors in general are written in."""
import torch


# x and y are [2, 3], v is [3], s is 0-d, c is [2, 3, 4] and e is [0, 3]. The rest are [2, 3]:
# p is in (0, 1), z has zeros and ties, w has infinities and a NaN, i is below 3, m is a mask.
def draw():
    x, y, v, s, c, e = (torch.randn(shape, dtype=torch.float64)
                        for shape in [(2, 3), (2, 3), (3,), (), (2, 3, 4), (0, 3)])
    p = torch.rand(2, 3, dtype=torch.float64)
    z = torch.tensor([[0, 2, 2], [1, 0, 0]], dtype=torch.float64)
    w = torch.tensor([[torch.inf, 1, torch.nan], [-torch.inf, 0, 2]], dtype=torch.float64)
    reals = dict(x=x, y=y, v=v, s=s, c=c, e=e, p=p, z=z, w=w)
    return reals, dict(i=torch.randint(3, (2, 3)), m=torch.tensor([[1, 0, 1], [0, 0, 1]]) > 0)
