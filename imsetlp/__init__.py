"""Provably optimal Bayesian networks, by integer programming over standard imsets."""

import sys
from types import ModuleType

import lazy_loader

# The public names stand in __init__.pyi and load on first use, so that the command starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.4.0"


class _Package(ModuleType):
    """Importing learn.py would otherwise put that module in the place of the function `learn`."""

    def __setattr__(self, name: str, value: object) -> None:
        if not (name == "learn" and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
