"""The systems that ship with the model, each a table of bodies."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

G = 2.959122082855911e-4  # AU³ / (solar mass * day²)
COLUMNS = ("name", "mass", "x", "y", "z", "vx", "vy", "vz")

# Mass, position and velocity at J2000, barycentric and on equatorial axes, from NASA/JPL's ephemeris DE421.
_DE421 = {
    "sun": (
        1.0,
        (-0.007136456395244341, -0.002647021852902184, -0.0009229478710186404),
        (5.378458816469042e-06, -6.758186170687157e-06, -3.032849308682816e-06),
    ),
    "mercury": (
        1.6601375118415986e-07,
        (-0.13723006244532032, -0.4032407359668477, -0.20141226351948036),
        (0.021371774104503666, -0.00493305755617505, -0.004850466471308616),
    ),
    "venus": (
        2.4478382878031284e-06,
        (-0.7254387528105534, -0.048921267913051576, 0.02371768968223637),
        (0.0008034959684892898, -0.01849859566914229, -0.008372768184206921),
    ),
    "earth_moon": (
        3.0404326541285663e-06,
        (-0.1842952402622263, 0.8847598375159035, 0.3838137697111038),
        (-0.017197730597309335, -0.0029096001931401766, -0.0012615424880721893),
    ),
    "mars": (
        3.2271560375792e-07,
        (1.3835794654229197, -0.0012458054030935156, -0.03788311342888646),
        (0.0006768779840434078, 0.013807279329646868, 0.006314867583141346),
    ),
    "jupiter": (
        0.0009547919152183979,
        (3.994040712133264, 2.7339318400364547, 1.0745889511249778),
        (-0.004562935035030462, 0.0058747040836484455, 0.002629269913481281),
    ),
    "saturn": (
        0.0002858856727243858,
        (6.3992724071771425, 6.172010782205168, 2.273847798802086),
        (-0.004286973413521458, 0.0035215863860678276, 0.0016388986618824642),
    ),
    "uranus": (
        4.366243735864015e-05,
        (14.424720796003834, -12.508913423542024, -5.6826103651263),
        (0.0026834835172542646, 0.002455246591881046, 0.0010373759878326337),
    ),
    "neptune": (
        5.1513897249502764e-05,
        (16.804912254286567, -22.982749682524855, -9.825348544215696),
        (0.002584653188600846, 0.0016616666981557387, 0.0006157823854510027),
    ),
    "pluto": (
        7.361781606144687e-09,
        (-9.882489740060837, -27.98152003673075, -5.754616359462622),
        (0.0030341290310025577, -0.0011343511745488656, -0.0012681637607377212),
    ),
}
_CIRCLES = (0.4, 0.72, 1.0, 1.5, 5.2, 9.5, 19.0, 30.0, 39.0)
_HALLEY_PERIHELION, _HALLEY_ECCENTRICITY = 0.587, 0.967
_SUN_AT_REST = (1.0, (0, 0, 0), (0, 0, 0))


def _table(bodies: dict[str, Any]) -> pd.DataFrame:
    rows = [(name, mass, *position, *velocity) for name, (mass, position, velocity) in bodies.items()]
    return pd.DataFrame(rows, columns=COLUMNS)


def solar() -> pd.DataFrame:
    return _table(_DE421)


def circular() -> pd.DataFrame:
    """The planets in a line and in one plane, each at the speed of a circular orbit."""
    planets = {
        name: (mass, (radius, 0, 0), (0, math.sqrt(G * (1 + mass) / radius), 0))
        for (name, (mass, _, _)), radius in zip(list(_DE421.items())[1:], _CIRCLES, strict=True)
    }
    return _table({"sun": _SUN_AT_REST, **planets})


def halley() -> pd.DataFrame:
    speed = math.sqrt(G * (1 + _HALLEY_ECCENTRICITY) / _HALLEY_PERIHELION)
    return _table({"sun": _SUN_AT_REST, "halley": (1e-16, (_HALLEY_PERIHELION, 0, 0), (0, speed, 0))})


def figure_eight() -> pd.DataFrame:
    """Three suns that chase one another along one curve: Chenciner and Montgomery's orbit."""
    x, y, vx, vy = 0.97000436, -0.24308753, 0.466203685 * math.sqrt(G), 0.43236573 * math.sqrt(G)
    return _table(
        {
            "a": (1.0, (x, y, 0), (vx, vy, 0)),
            "b": (1.0, (-x, -y, 0), (vx, vy, 0)),
            "c": (1.0, (0, 0, 0), (-2 * vx, -2 * vy, 0)),
        }
    )


TEN_YEARS = 3652.5
_HALLEY_PERIOD = math.tau * math.sqrt((_HALLEY_PERIHELION / (1 - _HALLEY_ECCENTRICITY)) ** 3 / G)
# name: (its bodies, the days that a run lasts by default)
SYSTEMS: dict[str, tuple[Callable[[], pd.DataFrame], float]] = {
    "solar": (solar, TEN_YEARS),
    "circular": (circular, TEN_YEARS),
    "halley": (halley, _HALLEY_PERIOD),
    "figure-eight": (figure_eight, TEN_YEARS),
}
