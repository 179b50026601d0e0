"""The one way in: a role for each column, a unit for each row, and the classes.

Every estimator, score and plot begins with `prepare`, so all of them meet the same safeguards.
"""

from .cells import MISSING
from .columns import MAX_LEVELS, Names, Table, as_table
from .frames import as_frame
from .labels import MAX_CLASSES, as_labels
from .study import Study, TypesMixin, prepare, query_table, record_columns
from .units import digest

__all__ = [
    "MAX_CLASSES",
    "MAX_LEVELS",
    "MISSING",
    "Names",
    "Study",
    "Table",
    "TypesMixin",
    "as_frame",
    "as_labels",
    "as_table",
    "digest",
    "prepare",
    "query_table",
    "record_columns",
]
