"""Agent-based models as plain Python classes, run interpreted or compiled with one history."""

import lazy_loader

# The names are listed in __init__.pyi and imported on first use, so that `abm --help` does not wait for Mesa.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
