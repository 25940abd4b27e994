"""The recorder of husk's own engine."""
import _husk

from husk._places import describe

stop = _husk.stop_recording
blame = _husk.record_fatal


def find_places() -> None:
    _husk.set_describer(describe)


def start(path: bytes, values: int, budget: int, facts: dict[bytes, bytes]) -> object:
    find_places()
    return _husk.start_recording(path, values, budget, facts)
