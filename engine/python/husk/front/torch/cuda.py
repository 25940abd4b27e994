"""What scripts ask before they settle for the CPU."""
from torch._missing import no_attribute


def is_available() -> bool:
    return False


def device_count() -> int:
    return 0


def manual_seed(seed: int) -> None:
    """Seeds every GPU, of which there are none."""


manual_seed_all = manual_seed

__getattr__ = no_attribute(__name__)
