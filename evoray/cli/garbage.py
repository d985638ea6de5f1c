"""Python's garbage collector, which would take a fifth of a short command's time."""

import atexit
import gc

USUAL = gc.get_threshold()
IMPORTED_OBJECTS = 200_000


def collect_less() -> None:
    """Skip the objects that imports make, which are no garbage, and the collections at exit."""
    gc.set_threshold(IMPORTED_OBJECTS)
    gc.callbacks.append(_resume)
    atexit.register(gc.freeze)


def collect_as_usual() -> None:
    """A user's code may leave large cycles, or files that only the last collection closes."""
    _resume()
    atexit.unregister(gc.freeze)


def _resume(*collection: object) -> None:
    if _resume in gc.callbacks:
        gc.callbacks.remove(_resume)
        gc.freeze()
        gc.set_threshold(*USUAL)
