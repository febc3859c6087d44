"""Monte Carlo, resampling and Bayesian tools, for any data. They know nothing of agents."""

import lazy_loader

# The names are listed in __init__.pyi and imported on first use, so that each tool loads only its own libraries.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
