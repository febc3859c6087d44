"""The one reader of the tables that users bring."""

from abm.tables.reader import read_table, row_error

__all__ = ["read_table", "row_error"]
