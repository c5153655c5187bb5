"""The request handlers. The request type `AREA.NAME` is served by `HANDLERS[NAME]` of module AREA.

A handler takes the session and a request struct, and returns a reply struct. Its annotations are
the protocol's definition: dispatch decodes by them, and the add-on's types are generated from them.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from swiftfile.service.protocol import Payload
from swiftfile.service.session import Session

type Handler = Callable[[Session, Any], Payload]

HANDLER_MODULE_NAMES = (
    "flags",
    "folders",
    "history",
    "misfiled",
    "reading",
    "routes",
    "rules",
    "statistics",
    "store",
    "suggest",
    "sync",
    "tagging",
    "tagscan",
    "triage",
)


def find_handler(request_type: str) -> Handler | None:
    """Return the handler of `request_type`, or None if there is no such request type."""
    area, _, name = request_type.partition(".")
    if area not in HANDLER_MODULE_NAMES:
        return None
    return _load_handlers(area).get(name)


def list_handlers() -> dict[str, Handler]:
    """Return every handler by its request type."""
    return {
        f"{area}.{name}": handler
        for area in HANDLER_MODULE_NAMES
        for name, handler in _load_handlers(area).items()
    }


def _load_handlers(area: str) -> dict[str, Handler]:
    # Modules are imported on first use, so that the first suggestion does not wait for the others.
    handlers: dict[str, Handler] = import_module(f"{__name__}.{area}").HANDLERS
    return handlers
