"""Classifies an error that PyTorch raises outside any op, by where it was raised.

The errors of ops need none of this: `husk why` reads those from the trace.
"""
import ast
import linecache
from itertools import islice
from types import FrameType

import torch

from husk._mistakes import Mistake, custom_class_among, last_frames
from husk._outlines import RefusedCall, refusal_json
from husk._pytorch.levels import RUNNERS
from husk._pytorch.patching import leaves_of
from husk._pytorch.places import is_library
from husk._pytorch.transforms import call_around, name_of

_BAD_DIMS = {
    "_process_batched_inputs", "_validate_and_get_batch_size", "_check_int_or_none",
    "_check_out_dims_is_int_or_int_pytree", "incompatible_error", "_remove_batch_dim",
    "_validate_and_wrap_argnum", "_validate_and_wrap_argnums", "_check_unique_non_empty",
    "_slice_argnums", "create_differentiable", "assert_non_empty_list_of_tensors", "wrapper",
}
_BAD_OUTPUT = {
    "grad_and_value_impl", "_vjp_with_argnums", "assert_non_empty_tensor_output", "unwrap_tensors",
    "safe_unpack_dual",
}

# Methods and attributes that are bindings, and so raise in the frame that uses them.
_BINDINGS = {
    "autograd-inside-transform": {"requires_grad_", "requires_grad", "retain_grad"},
    "data-dependent": {"tolist"},
    "storage-access": {"numpy", "data_ptr", "storage", "untyped_storage", "data",
                       "_to_dlpack", "to_dlpack"},
}


def _attribute_used(error: BaseException) -> str | None:
    """Of `x.numpy()` or `x.data = y`, where `error` was raised."""
    entry = error.__traceback__
    while entry and entry.tb_next:
        entry = entry.tb_next
    if not entry:
        return None
    code = entry.tb_frame.f_code
    first, last, start, end = next(islice(code.co_positions(), entry.tb_lasti // 2, None))
    if not first or not last:
        return None
    lines = [line.encode() for line in linecache.getlines(code.co_filename)[first - 1:last]]
    try:
        lines[-1] = lines[-1][:end]
        text = b"".join(lines)[start:].decode()
        # Of a call that spans lines, Python may point at the method's name alone.
        used = ast.parse(f"(_.{text})" if lines[0][:start].endswith(b".") else f"({text})",
                         mode="eval").body
    except (IndexError, SyntaxError, ValueError):
        return None
    return getattr(getattr(used, "func", used), "attr", None)


def _of_transform(frames: list[FrameType]) -> Mistake | None:
    frame = next((frame for frame in frames if "/_functorch/" in frame.f_code.co_filename), None)
    if not frame:
        return None
    name, variables, call = frame.f_code.co_name, frame.f_locals, call_around(frame)
    if name == "_set_tensor_requires_grad":
        return Mistake("dtype-mismatch", None, variables["x"])
    if name == "_maybe_remove_batch_dim":
        is_bad_output = not isinstance(variables["batched_output"], torch.Tensor)
    elif name == "_jvp_with_argnums":
        is_bad_output = "result_duals" in variables
    elif name in _BAD_DIMS or name in _BAD_OUTPUT:
        is_bad_output = name in _BAD_OUTPUT
    else:
        return None
    if is_bad_output:
        output = variables.get("output")
        return Mistake("bad-output", None, output if isinstance(output, torch.Tensor) else None)
    given = leaves_of(variables.get("tangents", variables.get("cotangents")))
    return Mistake("bad-dims", call and call.built_at, given[0][1] if given else None)


def _of_custom_function(frames: list[FrameType]) -> Mistake | None:
    """PyTorch's `apply` may be a binding, called by the hook around it."""
    inner = frames[0]
    if (inner.f_code.co_filename == torch.autograd.function.__file__
            or inner.f_code.co_name == "custom_function_call_vmap"
            or getattr(inner.f_locals.get("function"), "__name__", None) == "apply"):
        return Mistake("missing-rule", custom_class_among(frames, torch.autograd.Function))
    return None


def classify(error: BaseException) -> Mistake:
    frames = last_frames(error, is_library)
    if not isinstance(error, (RuntimeError, ValueError, IndexError, TypeError)):
        return Mistake()
    if frames and (mistake := _of_custom_function(frames) or _of_transform(frames)):
        return mistake
    if frames and frames[0].f_code is torch.autograd.backward.__code__ and (
            torch._C._are_functorch_transforms_active()):
        return Mistake("autograd-inside-transform")
    if isinstance(error, RuntimeError):
        name = _attribute_used(error)
        return Mistake(next((cause for cause, names in _BINDINGS.items() if name in names), None))
    return Mistake()


def refusal_of(error: BaseException) -> str | None:
    """The trace's fact about the call that raised `error`."""
    def transform_at(frame: FrameType) -> RefusedCall | None:
        call = call_around(frame)
        return call and RefusedCall(call.api, name_of(call.function), call.variables)

    results = {runner: result for runner, (_, result) in RUNNERS.items()}
    return refusal_json(last_frames(error, is_library), transform_at, results, torch.Tensor)
