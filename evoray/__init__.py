"""Metaheuristic search on Ray, and gene panels whose accuracy holds on new samples."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
