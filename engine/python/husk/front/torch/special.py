"""Special functions, under the names that SciPy gives them."""
import math as _math

import _husk
from _husk import Tensor

from torch._missing import no_attribute

_ops = _husk.operators("torch")


def ndtr(input: Tensor) -> Tensor:
    return _ops["erfc"](input * -_math.sqrt(0.5)) * 0.5


globals().update(
    {name: _ops[name] for name in """digamma erf erfc erfinv exp2 expm1 log1p log_softmax logit
        logsumexp polygamma round sinc softmax xlogy""".split()},
    expit=_ops["sigmoid"], gammaln=_ops["lgamma"], psi=_ops["digamma"],
)
__getattr__ = no_attribute(__name__)
