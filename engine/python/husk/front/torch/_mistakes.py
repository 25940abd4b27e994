"""Tells the recorder what kind of mistake one of the front's own exceptions is about."""
from typing import TypeVar

_Error = TypeVar("_Error", bound=Exception)


def mistaken(cause: str | None, error: _Error, culprit: object = None) -> _Error:
    """`cause` is a kind of finding, and `culprit` the tensor to blame, if there is one."""
    vars(error)["_husk_mistake"] = cause, culprit
    return error


def origin_of(error: BaseException) -> tuple[object, int] | None:
    """Where the custom function or the transform that raised `error` was defined."""
    from husk._mistakes import custom_class_among, last_frames
    from husk._tracebacks import is_own_file
    from torch.autograd import Function
    from torch.func._call import Transform

    frames = last_frames(error, is_own_file)
    transforms = (value.built_at for frame in frames for value in frame.f_locals.values()
                  if isinstance(value, Transform))
    return custom_class_among(frames, Function) or next(transforms, None)


def refusal_of(error: BaseException) -> str | None:
    """The trace's fact about the call that raised `error`."""
    from types import FrameType

    from husk._mistakes import last_frames
    from husk._outlines import RefusedCall, refusal_json
    from husk._tracebacks import is_own_file
    from torch import Tensor
    from torch.func._call import Transform, name_of

    def transform_at(frame: FrameType) -> RefusedCall | None:
        name, variables = frame.f_code.co_name, frame.f_locals
        transform = variables.get("transform")
        if name in ("vjp", "jvp") and "primals" in variables:
            return RefusedCall(name, name_of(variables["func"]), dict(variables))
        if isinstance(transform, Transform) and "args" in variables and name != "__init__":
            return RefusedCall(transform.api, name_of(transform.function),
                               transform.options | {"args": variables["args"]})
        return None

    return refusal_json(last_frames(error, is_own_file), transform_at, {"split": "output"}, Tensor)
