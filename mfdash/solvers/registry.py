"""The solver behind each preset that predicts ratings."""

from mfdash.solvers import als, filled_svd, gibbs, sgd
from mfdash.solvers.epoch import RatingSolver

RATING_SOLVERS: dict[str, RatingSolver] = {
    "als": als.solve,
    "filled-svd": filled_svd.solve,
    "gibbs": gibbs.solve,
    "sgd": sgd.solve,
}
