"""long_programs.py KIND LENGTH: a long graph, or a long loop, and its backward pass."""
import sys
import time

import torch
from torch import Tensor
from torch._higher_order_ops import scan
from torch.fx.experimental.proxy_tensor import make_fx


def graph(x: Tensor, length: int) -> Tensor:
    def chain(x: Tensor) -> Tensor:
        for _ in range(length):
            x = x.sin()
        return x

    result: Tensor = make_fx(chain)(torch.ones(2))(x)
    return result


def while_loop(x: Tensor, length: int) -> Tensor:
    result: Tensor = torch.while_loop(lambda i, x: i < length, lambda i, x: (i + 1, x.sin()),
                                      (torch.tensor(0), x))[1]
    return result


def scanned(x: Tensor, length: int) -> Tensor:
    readings: Tensor = scan(lambda h, row: ((h + row).sin(), h * row), torch.zeros(2),
                            x.expand(length, 2))[1]
    return readings.mean(0)


def main() -> None:
    program = {"graph": graph, "while_loop": while_loop, "scan": scanned}[sys.argv[1]]
    x = torch.tensor([0.5, 1.0], requires_grad=True)

    program(x, 3).sum().backward()  # warm-up
    start = time.perf_counter()
    total = program(x, int(sys.argv[2])).sum()
    total.backward()
    seconds = time.perf_counter() - start

    print(f"checksum {total.item():.9g}")
    print(f"seconds {seconds:.6f}")


if __name__ == "__main__":
    main()
