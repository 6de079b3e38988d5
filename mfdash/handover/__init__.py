"""A run in forms that others can use: a report, a serving bundle, and the code that reproduces it."""
