"""The one exact neighbour search."""

from .index import Cost, Index, Rows, Voters, mismatch_table
from .neighbours import TIE_TOLERANCE

__all__ = ["Cost", "Index", "Rows", "TIE_TOLERANCE", "Voters", "mismatch_table"]
