"""Compares what two runs of a program printed."""
import math
import re
from itertools import zip_longest

NUMBER = re.compile(r"(?<![\w.])(-?\d+\.?\d*(?:e[-+]?\d+)?)")


def _agree(found, expected):
    found, expected = NUMBER.split(found), NUMBER.split(expected)
    return found[::2] == expected[::2] and all(
        math.isclose(float(a), float(b), rel_tol=1e-4, abs_tol=1e-5)
        for a, b in zip(found[1::2], expected[1::2]))


def differences(found, expected):
    """The lines that differ by more than the rounding of float32 explains."""
    pairs = zip_longest(found.splitlines(), expected.splitlines(), fillvalue="")
    return [f"husk:    {a}\nPyTorch: {b}" for a, b in pairs if not _agree(a, b)]
