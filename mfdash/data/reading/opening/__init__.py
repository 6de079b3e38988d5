"""From any source to a Table of cells."""
