"""Linear algebra."""
import _husk

from torch._missing import no_attribute

globals().update(_husk.operators("linalg"))
__getattr__ = no_attribute(__name__)
