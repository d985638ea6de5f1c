"""Run evoray commands on a cluster through Ray's Jobs API, and bring their runs back."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
