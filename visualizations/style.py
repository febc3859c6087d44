"""Colours and text, shared by every figure."""

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart; then two of Tol's.
PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#F0E442",
    "#000000",
    "#882255",
    "#332288",
)
COLORMAP = "viridis"
UNLIKE_COLORMAP = ("#D55E00", "#CC79A7", "#000000", "#E69F00", "#882255")
EMPTY = "#ECECEC"
OTHER = "#999999"
INK = "#444444"


def literal(text: object, longest: int = 80) -> str:
    """Text that Matplotlib shows as it is, never as mathematics, cut short if it would swamp a figure."""
    shown = str(text)
    return (shown if len(shown) <= longest else f"{shown[: longest - 1]}…").replace("$", r"\$")
