"""faiss, imported on first use."""

import os
from functools import cache
from typing import Any


@cache
def load_faiss() -> Any:
    import faiss

    # A forked child has none of OpenMP's threads, and would wait for them for ever.
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: faiss.omp_set_num_threads(1))
    return faiss
