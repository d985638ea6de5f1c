"""Python's garbage collector, which would take a fifth of a short command's time."""

import atexit
import gc

USUAL = gc.get_threshold()
YOUNG_OBJECTS = 20_000


def collect_less() -> None:
    """Imports make some hundred thousand objects and hardly any garbage, and the exit frees all."""
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)


def collect_as_usual() -> None:
    """A user's code may leave large cycles, or files that only the last collection closes."""
    if gc.get_threshold()[0] == YOUNG_OBJECTS:
        gc.freeze()
        gc.set_threshold(*USUAL)
        atexit.unregister(gc.freeze)
