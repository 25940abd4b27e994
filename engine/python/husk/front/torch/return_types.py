"""The named tuples that ops return, which the extension declares from their signatures."""
from collections import namedtuple


def declare(name: str, fields: str) -> type:
    """`fields` reads like "(values, indices)"."""
    def represent(self: tuple[object, ...]) -> str:
        lines = ",\n".join(f"{field}={value!r}" for field, value in zip(names, self))
        return f"torch.return_types.{name}(\n{lines})"

    names = fields.strip("()").split(", ")
    if name not in globals():
        globals()[name] = namedtuple(name, names, module=__name__)
        globals()[name].__repr__ = represent
    declared: type = globals()[name]
    return declared
