"""Other runs of a model, for figures that show it beside them."""

from typing import Any

import pandas as pd

from abm.model import Model
from abm.running import Run


def rerun(model: Model, until: float, records: int, seed: int, **changes: Any) -> pd.DataFrame:
    """The reporters of a new model with this one's parameters, but for `changes`."""
    parameters = {name: getattr(model, name) for name in model.parameters} | changes
    engine = "python" if model.engine == "python" else None
    run = Run(type(model), parameters, seed=seed, engine=engine, every=until / records)  # type: ignore[arg-type]
    run.run(until)
    return run.table()
