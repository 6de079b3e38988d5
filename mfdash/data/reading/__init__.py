"""The steps of `read`: bytes, then a table of cells, then the role of each column, then clean rows."""
