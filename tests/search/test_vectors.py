import io

import numpy as np
import pandas as pd
import pytest

from mfdash import InputError
from mfdash.api.search import read_vectors
from mfdash.data.source import Upload

VECTORS = np.random.default_rng(0).normal(size=(30, 5)).round(4)
FRAME = pd.DataFrame(VECTORS, columns=[f"f{place}" for place in range(5)])
NAMED = FRAME.set_index(pd.Index([f"item {place}" for place in range(30)], name="title"))
NUMBERED = FRAME.set_index(pd.Index(np.arange(30) ** 2 + 7, name="movieId"))


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        FRAME.to_csv(index=False, header=False),
        FRAME.to_csv(index=False),
        FRAME.to_csv(),
        pd.DataFrame(VECTORS).to_csv(),
        pd.DataFrame(VECTORS).to_csv(index=False),
        FRAME.to_csv(index=False, header=False, sep=" ", float_format="%.18e"),
        NAMED.to_csv(sep=";", decimal=","),
        NAMED.to_csv(header=False, sep="\t"),
        NUMBERED.to_csv(),
        NUMBERED.to_csv(header=False),
        pd.DataFrame(VECTORS).assign(name=NAMED.index).to_csv(index=False),
        pd.DataFrame(VECTORS, NAMED.index).to_csv(),
        pd.DataFrame(VECTORS, columns=range(1, 6)).assign(word=NAMED.index).to_csv(index=False),
    ],
    ids=range(13),
)
def test_a_table_gives_its_vectors_without_header_or_ids(text):
    np.testing.assert_allclose(read_vectors(Upload("v.csv", text.encode())), VECTORS, 1e-6)


@pytest.mark.parametrize("array", [VECTORS, np.asfortranarray(VECTORS), VECTORS.astype(">f2"), VECTORS.astype(int)])
def test_an_array_file_of_any_layout_is_read(array, tmp_path):
    (path := tmp_path / "v.npy").write_bytes(npy(array))
    vectors = read_vectors(path)
    assert np.array_equal(vectors, array.astype("f4")) and vectors.dtype == np.float32 and vectors.flags.c_contiguous


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("v.npy", npy(VECTORS)[:-9], "cut off"),
        ("v.npy", b"", "cut off"),
        ("v.npy", npy(np.array([{}])), "not an array of numbers"),
        ("v.npy", npy(VECTORS[0]), "one vector a row"),
        ("v.npy", npy(VECTORS * 1e-25), "Scale them up"),
        ("v.npy", npy(VECTORS * 1j), "real numbers"),
        ("v.npy", npy(np.where(np.arange(30)[:, None] == 3, np.inf, VECTORS)), "in row 4"),
        ("v.npy", npy(np.zeros((2, 5000))), "limit is 4,096"),
        ("v.csv", b"a,b\n0.5,0.1\n0.2,\n0.1,0.3\n", "Line 3 of v.csv has no number in b"),
        ("v.csv", b"a,b\nx,y\nz,w\n", "no columns of numbers"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_refused_with_its_cause(name, content, cause):
    with pytest.raises(InputError, match=cause):
        read_vectors(Upload(name, content))
