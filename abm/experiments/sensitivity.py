"""Which parameters matter, by SALib."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.experiments.sampling import Morris, Saltelli, salib, unit_problem
from abm.replication.seeds import nth_seed

MEASURES = {
    Saltelli.kind: ("S1", "S1_conf", "ST", "ST_conf"),
    Morris.kind: ("mu", "mu_star", "mu_star_conf", "sigma"),
}


def analyse(design: dict[str, Any], means: pd.DataFrame, level: float, root: int) -> pd.DataFrame:
    """A row for each reporter and parameter. `means` has a row for each point, and a column for each reporter."""
    if design["kind"] not in MEASURES:
        raise InputError(f"sensitivity needs a Saltelli or Morris design, and this one is {design['kind']!r}")
    if means.columns.empty:
        raise InputError("sensitivity needs a numeric reporter")
    names, measures = [name for name, _ in design["ranges"]], MEASURES[design["kind"]]
    options = {"conf_level": level, "seed": nth_seed(root, "design", 1) or 1}  # SALib takes 0 for no seed
    tables, complaints = [], []
    for reporter, column in means.items():
        outputs = column.to_numpy(float, copy=True)
        if lacking := design["size"] - int(np.isfinite(outputs).sum()):
            complaints.append(f"sensitivity needs {reporter} at every point, and {lacking:,} failed or have no value")
            continue
        if np.ptp(outputs) == 0:  # nothing varies, so no parameter has any effect
            found = dict.fromkeys(measures, np.zeros(len(names)))
        elif design["kind"] == Saltelli.kind:
            found = salib("analyze.sobol").analyze(unit_problem(names), outputs, calc_second_order=False, **options)
        else:
            points, levels = np.array(design["unit points"]), design["levels"]
            found = salib("analyze.morris").analyze(unit_problem(names), points, outputs, num_levels=levels, **options)
        values = {measure: np.asarray(found[measure], float) for measure in measures}
        tables.append(pd.DataFrame({"reporter": reporter, "parameter": names} | values))
    if not tables:
        raise InputError(complaints[0])
    for complaint in complaints:
        warnings.warn(complaint, stacklevel=3)
    return pd.concat(tables, ignore_index=True)
