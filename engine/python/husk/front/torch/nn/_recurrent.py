"""Recurrent layers and their cells. A state is a tuple: (hidden,), or (hidden, cell) in an LSTM."""
from __future__ import annotations

from math import sqrt
from typing import Any

import torch
from torch.nn import functional, init
from torch.nn._layer import REQUIRED, Learned

State = tuple[Any, ...]


class _Recurrent(Learned):
    proj_size = 0
    _n_gates: int

    def _advance(self, from_input: Any, from_hidden: Any, state: State) -> State:
        raise NotImplementedError

    def _state_sizes(self) -> tuple[int, ...]:
        return (self.hidden_size,)

    def _add_weights(self, suffix: str, input_size: int, placement: dict[str, Any]) -> None:
        rows = self._n_gates * self.hidden_size
        self._add(f"weight_ih{suffix}", (rows, input_size), placement)
        self._add(f"weight_hh{suffix}", (rows, self._state_sizes()[0]), placement)
        self._add(f"bias_ih{suffix}", (rows,), placement, self.bias)
        self._add(f"bias_hh{suffix}", (rows,), placement, self.bias)
        if self.proj_size:
            self._add(f"weight_hr{suffix}", (self.proj_size, self.hidden_size), placement)

    def reset_parameters(self) -> None:
        bound = 1 / sqrt(self.hidden_size) if self.hidden_size else 0
        for parameter in self.parameters():
            init.uniform_(parameter, -bound, bound)

    def _project(self, x: Any, suffix: str) -> Any:
        return functional.linear(x, getattr(self, f"weight_{suffix}"),
                                 getattr(self, f"bias_{suffix}", None))

    def _step(self, from_input: Any, state: State, suffix: str) -> State:
        hidden, *rest = self._advance(from_input, self._project(state[0], f"hh{suffix}"), state)
        return (self._project(hidden, f"hr{suffix}") if self.proj_size else hidden, *rest)

    def _check_input(self, input: Any, least_ndim: int) -> None:
        if input.ndim not in (least_ndim, least_ndim + 1):
            raise ValueError(f"{self._get_name()} needs an input of {least_ndim} or "
                             f"{least_ndim + 1} dimensions, not the shape {list(input.shape)}")
        if input.shape[-1] != self.input_size:
            raise RuntimeError(f"{self._get_name()}: the input of the shape {list(input.shape)} "
                               f"must end in input_size, {self.input_size}")

    def _first_state(self, hx: Any, input: Any, leading: tuple[int, ...]) -> State:
        shapes = [(*leading, size) for size in self._state_sizes()]
        if hx is None:
            return tuple(torch.zeros(shape, dtype=input.dtype, device=input.device)
                         for shape in shapes)
        state = tuple(hx) if len(shapes) > 1 else (hx,)
        if (given := [tuple(part.shape) for part in state]) != shapes:
            raise RuntimeError(f"{self._get_name()}: the state must have the shapes {shapes}, not "
                               f"{given}")
        return state


class _Elman(_Recurrent):
    _n_gates = 1

    def _set_up(self, options: dict[str, Any]) -> None:
        if options["nonlinearity"] not in ("tanh", "relu"):
            raise ValueError(f"nonlinearity is 'tanh' or 'relu', not {options['nonlinearity']!r}")
        super()._set_up(options)

    def _advance(self, from_input: Any, from_hidden: Any, state: State) -> State:
        return (getattr(from_input + from_hidden, self.nonlinearity)(),)


class _Gated(_Recurrent):
    _n_gates = 3

    def _advance(self, from_input: Any, from_hidden: Any, state: State) -> State:
        *gates, fresh = from_input.chunk(3, -1)
        *recurrent_gates, recalled = from_hidden.chunk(3, -1)
        reset, keep = ((a + b).sigmoid() for a, b in zip(gates, recurrent_gates))
        proposal = (fresh + reset * recalled).tanh()
        return (proposal + keep * (state[0] - proposal),)


class _LongShortTerm(_Recurrent):
    _n_gates = 4

    def _state_sizes(self) -> tuple[int, ...]:
        return self.proj_size or self.hidden_size, self.hidden_size

    def _advance(self, from_input: Any, from_hidden: Any, state: State) -> State:
        admit, keep, proposal, show = (from_input + from_hidden).chunk(4, -1)
        cell = keep.sigmoid() * state[1] + admit.sigmoid() * proposal.tanh()
        return show.sigmoid() * cell.tanh(), cell


class RNNCellBase(_Recurrent, input_size=REQUIRED, hidden_size=REQUIRED, bias=True, device=None,
                  dtype=None):
    def _build(self, placement: dict[str, Any]) -> None:
        self._add_weights("", self.input_size, placement)

    def forward(self, input: Any, hx: Any = None) -> Any:
        self._check_input(input, 1)
        state = self._first_state(hx, input, input.shape[:-1])
        state = self._step(self._project(input, "ih"), state, "")
        return state if len(state) > 1 else state[0]

    def extra_repr(self) -> str:
        return self._describe(self.input_size, self.hidden_size,
                              if_changed="bias" + " nonlinearity" * isinstance(self, _Elman))


class RNNBase(_Recurrent, input_size=REQUIRED, hidden_size=REQUIRED, num_layers=1, bias=True,
              batch_first=False, dropout=0.0, bidirectional=False, proj_size=0, device=None,
              dtype=None):
    def _suffixes(self, layer: int) -> list[str]:
        return [f"_l{layer}", f"_l{layer}_reverse"][:1 + self.bidirectional]

    def _build(self, placement: dict[str, Any]) -> None:
        projects = isinstance(self, _LongShortTerm) and 0 < self.proj_size < self.hidden_size
        if self.num_layers < 1 or not 0 <= self.dropout <= 1 or (self.proj_size and not projects):
            raise ValueError(f"{self._get_name()} needs a layer or more, and a dropout from 0 to "
                             "1. Only an LSTM has a proj_size, which is below its hidden_size")
        input_size = self.input_size
        for layer in range(self.num_layers):
            for suffix in self._suffixes(layer):
                self._add_weights(suffix, input_size, placement)
            input_size = self._state_sizes()[0] * (1 + self.bidirectional)

    def flatten_parameters(self) -> None:
        """On a CPU there is nothing to do."""

    def _scan(self, sequence: Any, state: State, suffix: str) -> tuple[Any, State]:
        direction = -1 if suffix.endswith("reverse") else 1
        outputs = []
        for from_input in self._project(sequence, f"ih{suffix}").unbind(0)[::direction]:
            state = self._step(from_input, state, suffix)
            outputs.append(state[0])
        return torch.stack(outputs[::direction]), state

    def forward(self, input: Any, hx: Any = None) -> Any:
        self._check_input(input, 2)
        swap = self.batch_first and input.ndim == 3
        sequence = input.transpose(0, 1) if swap else input
        n_scans = self.num_layers * (1 + self.bidirectional)
        starts = zip(*self._first_state(hx, input, (n_scans, *sequence.shape[1:-1])))
        ends: list[State] = []
        for layer in range(self.num_layers):
            if layer:
                sequence = functional.dropout(sequence, self.dropout, self.training)
            outputs, states = zip(*(self._scan(sequence, next(starts), suffix)
                                    for suffix in self._suffixes(layer)))
            sequence = torch.cat(outputs, -1) if self.bidirectional else outputs[0]
            ends += states
        state = tuple(torch.stack(parts) for parts in zip(*ends))
        return sequence.transpose(0, 1) if swap else sequence, state if len(state) > 1 else state[0]

    def extra_repr(self) -> str:
        rare = "num_layers bias batch_first dropout bidirectional"
        return self._describe(self.input_size, self.hidden_size,
                              if_changed="proj_size " * bool(self.proj_size) + rare)


class GRUCell(_Gated, RNNCellBase): ...
class LSTMCell(_LongShortTerm, RNNCellBase): ...
class GRU(_Gated, RNNBase): ...
class LSTM(_LongShortTerm, RNNBase): ...


class RNNCell(_Elman, RNNCellBase, input_size=REQUIRED, hidden_size=REQUIRED, bias=True,
              nonlinearity="tanh", device=None, dtype=None): ...


class RNN(_Elman, RNNBase, input_size=REQUIRED, hidden_size=REQUIRED, num_layers=1,
          nonlinearity="tanh", bias=True, batch_first=False, dropout=0.0, bidirectional=False,
          device=None, dtype=None): ...
