"""Records a region of a program: `with husk.record(path): ...`."""
from husk._recording import record

__all__ = ["__version__", "record"]

__version__: str


def __getattr__(name: str) -> str:
    if name != "__version__":
        raise AttributeError(f"module 'husk' has no attribute {name!r}")

    # Unlike _husk, this brings no OpenBLAS into a process that may run PyTorch.
    from _husk_pytorch import VERSION

    return VERSION
