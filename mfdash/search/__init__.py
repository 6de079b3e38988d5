"""Nearest-neighbour indexes, and the benchmark that chooses among them."""
