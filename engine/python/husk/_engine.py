"""The recorder of husk's own engine."""
import _husk

from husk._places import describe
from husk._recording import traceback_text

stop = _husk.stop_recording


def find_places() -> None:
    _husk.set_describer(describe)


def start(path: bytes, values: int, budget: int, last: int, facts: dict[bytes, bytes]) -> object:
    find_places()
    return _husk.start_recording(path, values, budget, last, facts)


def blame(recording: object, error: BaseException) -> None:
    from torch._mistakes import origin_of, refusal_of

    refusal = refusal_of(error)  # from frames that traceback_text() then hides
    _husk.record_fatal(recording, error, origin_of(error), traceback_text(error), refusal)
