"""Pictures of models, on Matplotlib's object API: one drawing path for files, notebooks and live views."""

from abm.visualizations.coloring import Coloring, check_color_by
from abm.visualizations.curves import draw_curves
from abm.visualizations.figures import plot
from abm.visualizations.layout import network_layout
from abm.visualizations.spaces import SpaceView, draw_space, grid_image
from abm.visualizations.style import PALETTE
from abm.visualizations.video import save_video

__all__ = [
    "PALETTE",
    "Coloring",
    "SpaceView",
    "check_color_by",
    "draw_curves",
    "draw_space",
    "grid_image",
    "network_layout",
    "plot",
    "save_video",
]
