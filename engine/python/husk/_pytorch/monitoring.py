"""husk's share of sys.monitoring, which came with Python 3.12."""
import sys
from collections.abc import Callable
from functools import cache
from types import CodeType

from husk._pytorch.patching import hide_from_dynamo

if sys.version_info >= (3, 12):
    @cache
    def _tool() -> int | None:
        """The lower numbers are those of debuggers, coverage and profilers."""
        tool = next((tool for tool in (4, 3) if not sys.monitoring.get_tool(tool)), None)
        if tool:
            sys.monitoring.use_tool_id(tool, "husk")
        return tool


def listen(event: str, callback: Callable[..., None], code: CodeType | None = None) -> None:
    """In `code`, or else everywhere. Does nothing where that cannot be had."""
    hide_from_dynamo(callback)
    if sys.version_info >= (3, 12):
        if tool := _tool():
            number = getattr(sys.monitoring.events, event)
            sys.monitoring.register_callback(tool, number, callback)
            if code:
                sys.monitoring.set_local_events(tool, code, number)
            else:
                sys.monitoring.set_events(tool, number)
