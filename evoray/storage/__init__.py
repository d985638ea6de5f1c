"""Run folders, journals and the kinds of run, on any filesystem."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
