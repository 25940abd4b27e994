"""Records a region of a program: `with husk.record(path): ...`."""
from _husk import VERSION as __version__

from husk._recording import record

__all__ = ["__version__", "record"]
