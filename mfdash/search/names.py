"""The indexes and the questions, by name. Imports nothing heavy: `mfdash --help` reads it."""

from mfdash.errors import InputError

# How each works, in the order in which a comparison measures them: the slow starters last.
INDEXES = {
    "exact": (
        "Scores the longest vectors first, and stops once no shorter one could make the list. It never misses and has "
        "nothing to tune. Brute force, shown beside it, scores every vector."
    ),
    "annoy": (
        "mfdash's own forest of random trees, in the manner of Spotify's Annoy but not that package. A query visits "
        "the most promising leaves of all trees, up to a limit on candidates. It builds in moments."
    ),
    "hnsw": (
        "Links each vector to its neighbours, in layers from sparse to dense. A query walks down the layers towards "
        "better and better vectors, keeping a beam of the best so far."
    ),
    "opq": (
        "Rotates the vectors, cuts each into short pieces, and stores each piece as the nearest of 16 examples. "
        "A query scans these small codes, then re-scores a shortlist exactly."
    ),
    "lsh": (
        "Notes on which side of many random planes each vector lies, one bit a plane. Vectors that agree with the "
        "query in most bits, and are long, make a shortlist that is re-scored exactly."
    ),
    "kdtree": (
        "Halves the space along one axis at a time, and skips the boxes that are too far away. It never misses. Beyond "
        "about 20 dimensions it can skip almost nothing."
    ),
    "pynndescent": (
        "Builds a graph of neighbours by asking each vector's neighbours for theirs. A query starts from a tree's leaf "
        "and walks the graph, keeping a beam of the best so far."
    ),
}

FOR_USER, SIMILAR_ITEMS, SIMILAR_USERS = "items-for-user", "similar-items", "similar-users"
QUESTIONS = {FOR_USER: "Items for a user", SIMILAR_ITEMS: "Similar items", SIMILAR_USERS: "Similar users"}
COSINE, INNER_PRODUCT = "cosine", "inner-product"
METRICS = {COSINE: "Cosine", INNER_PRODUCT: "Inner product"}
USUAL_NEED = 0.95
WITH_VECTORS = "ridge-svd"  # the preset to offer in place of one whose lists no index can find


def checked_recall(need: float) -> float:
    if not 0 < need <= 1:
        raise InputError(f"A recall is above 0 and at most 1, such as 0.95, not {need:g}.")
    return need
