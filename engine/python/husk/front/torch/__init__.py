"""husk's stand-in for PyTorch, which `husk record` and `husk run` put on the path."""
import sys as _sys
from functools import partial as _partial
from math import e, inf, nan, pi

import _husk
from _husk import (Tensor, get_default_dtype, get_num_threads, is_grad_enabled, set_default_dtype,
                   set_num_threads)

from torch import _C, _aliases, _data, _functions, _missing, _products, _tensor, _types
from torch import autograd, func, linalg, random, special, utils
from torch._compile import compile
from torch._data import as_tensor, tensor
from torch._grad_mode import enable_grad, inference_mode, no_grad, set_grad_enabled
from torch._higher_order_ops import cond, while_loop
from torch._printing import set_printoptions
from torch._sharing import from_dlpack, from_numpy
from torch._tensor_layout import empty_strided
from torch._types import (Size, channels_last, contiguous_format, device, dtype, finfo, float32,
                          float64, get_default_device, iinfo, int32, int64, jagged, memory_format,
                          preserve_format, promote_types, set_default_device, strided)
from torch.func import vmap
from torch.random import (Generator, default_generator, get_rng_state, initial_seed, manual_seed,
                          seed, set_rng_state)

# The release of PyTorch whose behaviour the engine follows.
__version__ = "2.14.1+husk"


def is_tensor(obj: object) -> bool:
    return isinstance(obj, Tensor)


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """The engine has no others."""


def _sync(wrapper: Tensor) -> None:
    """A functional wrapper catches up with its aliases whenever it is read."""


newaxis = None
_is_functional_tensor = _C._functorch.is_functionaltensor
_from_functional_tensor = _partial(_C._functorch._unwrap_functional_tensor, reapply_views=True)


globals().update(
    _aliases.with_aliases(_husk.operators("torch"))
    | {name: getattr(_functions, name) for name in _functions.__all__}
    | {name: getattr(_products, name) for name in _products.__all__},
    **{name: getattr(Tensor, name)
       for name in ("is_complex", "is_floating_point", "numel", "adjoint", "conj", "index_put_",
                    "zero_", "as_strided_")},
    **{name: _husk.operators("functional")[name]
       for name in ("celu", "selu", "prelu", "layer_norm", "rms_norm")},
    bool=_types.bool_, int=int32, long=int64, float=float32, double=float64,
    **{f"{name}Tensor": _partial(_data.construct_as, of)
       for of, name in _tensor.TYPE_NAMES.items()},
)

__getattr__ = _missing.no_attribute(
    __name__, on_demand=("_ops", "_subclasses", "cuda", "fx", "nested", "nn", "ops", "optim",
                         "testing"),
    borrowed=dict.fromkeys(
        ("SymBool", "SymFloat", "SymInt", "_check", "_check_index", "_check_is_size",
         "_check_value", "sym_float", "sym_int", "sym_ite", "sym_max", "sym_min", "sym_not",
         "sym_sqrt", "sym_sum"), "torch._symbolic"))
_sys.meta_path.append(_missing.MissingModules)
