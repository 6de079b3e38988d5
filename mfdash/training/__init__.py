"""The epoch loop, tuning, evaluation and comparison."""
