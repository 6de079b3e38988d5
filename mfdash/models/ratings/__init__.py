"""The one model of ratings, and the solvers that fill it in."""
