"""The training rows as the user wrote them, kept so that an explanation can show them."""

import numpy as np
import pandas as pd

from .study import Study


class Originals:
    """A study's columns in use, out of reach of later edits to the user's table."""

    def __init__(self, study: Study) -> None:
        frame, table, used = study.frame, study.table, np.array(study.used)
        dtypes = frame.dtypes.to_numpy()[used]
        # Text is slow to copy, and the typed table already holds all that there is to know of it.
        self._text = {
            j: (levels, table.columns[j])
            for j, levels in enumerate(table.levels)
            if levels is not None and isinstance(dtypes[j], pd.StringDtype)
        }
        self._others = frame.iloc[:, np.delete(used, list(self._text))].copy()
        self.index, self.columns = self._others.index, frame.columns[used]

    def take(self, rows: np.ndarray) -> pd.DataFrame:
        """The rows at these positions."""
        cells = np.empty((len(rows), len(self.columns)), object)
        others = np.delete(np.arange(len(self.columns)), list(self._text))
        cells[:, others] = self._others.iloc[rows].astype(object)
        for j, (levels, positions) in self._text.items():
            cells[:, j] = np.array([*levels, np.nan], object)[positions[rows]]
        return pd.DataFrame(cells, self.index[rows], self.columns, dtype=object)
