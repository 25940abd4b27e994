"""Streams of random numbers: the process's own, and those that a script makes."""
from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

import _husk
from _husk import Tensor

from torch import _types
from torch._missing import no_attribute

_FIRST_SEED = 67280421310721  # that of a new generator in PyTorch


class Generator:
    __module__ = "torch"
    device = _types.device("cpu")

    def __init__(self, device: str | _types.device = "cpu") -> None:
        _types.device(device)
        self._stream: object = _husk.new_stream()  # None stands for the process's
        self.manual_seed(_FIRST_SEED)

    def manual_seed(self, seed: int) -> Generator:
        if not -2 ** 63 <= seed < 2 ** 64:
            raise ValueError(f"a seed must fit in 64 bits, and {seed} does not")
        _husk.manual_seed(self._stream, seed)
        return self

    def seed(self) -> int:
        return self.manual_seed(int.from_bytes(os.urandom(8), "little")).initial_seed()

    def initial_seed(self) -> int:
        return _husk.initial_seed(self._stream)

    def get_state(self) -> Tensor:
        return _husk.get_stream_state(self._stream)

    def set_state(self, new_state: Tensor) -> Generator:
        _husk.set_stream_state(self._stream, new_state)
        return self

    def clone_state(self) -> Generator:
        return Generator().set_state(self.get_state())

    def __reduce__(self) -> tuple[object, ...]:
        return Generator, (), self.get_state()

    __setstate__ = set_state


default_generator = Generator()
default_generator._stream = None

get_rng_state = default_generator.get_state
initial_seed = default_generator.initial_seed
seed = default_generator.seed


def manual_seed(seed: int) -> Generator:
    return default_generator.manual_seed(int(seed))


def set_rng_state(new_state: Tensor) -> None:
    default_generator.set_state(new_state)


@contextmanager
def fork_rng(devices: object = None, enabled: bool = True, *,
             device_type: str | None = None) -> Iterator[None]:
    state = get_rng_state()
    try:
        yield
    finally:
        if enabled:
            set_rng_state(state)


__getattr__ = no_attribute(__name__)
