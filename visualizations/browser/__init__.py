"""Live pages, on Solara. The components here take a model, as those of Mesa's SolaraViz do, and mix with them."""

from abm.visualizations.browser.figures import Curves, Space
from abm.visualizations.browser.page import ModelPage

__all__ = ["Curves", "ModelPage", "Space"]
