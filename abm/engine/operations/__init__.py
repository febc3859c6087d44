"""Every operation that compiles. Whatever has no rule here is refused, so nothing compiles by accident."""

# Each of these registers its rules as it is imported.
from abm.engine.operations import (
    agents,
    arrays,
    attributes,
    builtin,
    events,
    framework,
    hinting,
    mappings,
    mathematics,
    numpy_functions,
    operators,
    records,
    scanning,
    speculating,
)

__all__ = [
    "agents",
    "arrays",
    "attributes",
    "builtin",
    "events",
    "framework",
    "hinting",
    "mappings",
    "mathematics",
    "numpy_functions",
    "operators",
    "records",
    "scanning",
    "speculating",
]
