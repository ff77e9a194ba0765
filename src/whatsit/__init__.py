"""Whatsit learns a person's own things, and finds them in a camera's view.

`Client` talks to a server, and `Recognizer` needs none. The three packages beside this file are links to the folders at
the top of the repository.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whatsit.model.recognizer import Recognizer
    from whatsit.service.client import Client

__all__ = ["Client", "Recognizer", "__version__"]
__version__ = "0.3.0.dev0"

_HOMES = {"Client": "whatsit.service.client", "Recognizer": "whatsit.model.recognizer"}


def __getattr__(name: str) -> Any:
    """Each is imported when it is first used, since the recogniser's libraries take a second."""
    if name not in _HOMES:
        raise AttributeError(f"module 'whatsit' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
