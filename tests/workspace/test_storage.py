import io
import json
import subprocess
import sys
import tracemalloc
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash import InputError, storage
from mfdash.data.sample import generate
from mfdash.data.tags import Tags
from mfdash.models import model as models
from mfdash.models.presets import PRESETS


@pytest.fixture(scope="module")
def saved(small):
    storage.write(mfdash.fit(small, "bayes", factors=3, epochs=6).model, file := io.BytesIO())
    return file.getvalue()


def members(raw):
    archive = zipfile.ZipFile(io.BytesIO(raw))
    return {name: archive.read(name) for name in archive.namelist()}


def rezipped(raw, changes, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in (members(raw) | changes).items():
            archive.writestr(name, content)
    return file


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def with_manifest(raw, change):
    manifest = json.loads(members(raw)[storage.MANIFEST])
    change(manifest)
    return rezipped(raw, {storage.MANIFEST: json.dumps(manifest)})


@pytest.mark.parametrize("bare", [False, True], ids=["all-columns", "no-times-or-tags"])
@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_gives_the_same_lists_after_saving(name, bare, small, tmp_path):
    data = small if PRESETS[name].predicts_ratings else generate(users=50, items=60, ratings=900, kind="events").data
    if bare:
        data = replace(
            data.with_log(time=data.time if name == "trending" else None),
            titles=None,
            user_tags=Tags(),
            item_tags=Tags(),
        )
    model = mfdash.fit(data, name, factors=3, epochs=3, regularization=PRESETS[name].defaults.get("regularization"))
    model.save(tmp_path / "model.mfdash")
    pd.testing.assert_frame_equal(mfdash.load(tmp_path / "model.mfdash").recommend(n=3), model.recommend(n=3))


def test_a_new_process_gives_the_same_lists(small_run, tmp_path):
    storage.save(small_run.model, path := tmp_path / "model.mfdash")
    code = "import sys, mfdash; print(mfdash.load(sys.argv[1]).recommend(n=5).to_csv(lineterminator=';'))"
    printed = subprocess.run([sys.executable, "-c", code, path], capture_output=True, encoding="utf-8", check=True)
    assert printed.stdout.strip() == mfdash.Recommender(small_run.model).recommend(n=5).to_csv(lineterminator=";")


def test_a_file_cut_off_anywhere_is_refused(saved, tmp_path):
    for length in [0, 1, len(saved) - 1, *np.random.default_rng(0).integers(len(saved), size=30)]:
        (tmp_path / "cut.mfdash").write_bytes(saved[:length])
        with pytest.raises(InputError, match=r"cut\.mfdash is damaged, cut off"):
            mfdash.load(tmp_path / "cut.mfdash")


def test_a_changed_byte_is_refused_or_changes_nothing(saved):
    rng, refused = np.random.default_rng(1), 0
    for at in rng.integers(len(saved), size=300):
        raw = bytearray(saved)
        raw[at] ^= 1 << rng.integers(8)
        try:
            model = models.load(io.BytesIO(raw))
        except InputError:
            refused += 1
        else:
            storage.write(model, again := io.BytesIO())
            assert again.getvalue() == saved
    assert refused > 200


def test_any_array_of_the_wrong_shape_is_refused(saved):
    arrays = [name for name in members(saved) if name.endswith(".npy")]
    assert len(arrays) > 30
    for name in arrays:
        if name.endswith("tags/names/offsets.npy"):
            continue  # covered by positions out of range
        with pytest.raises(InputError, match="damaged"):
            models.load(rezipped(saved, {name: npy(np.load(io.BytesIO(members(saved)[name]))[:-1])}))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("data/log/item", 60),
        ("data/log/item", -2),
        ("data/log/user", 0),
        ("data/log/user", 2**30),
        ("data/item_tags/tag", 999),
        ("data/users/offsets", 2**40),
        ("scorer/predictor/weights/users/factors", np.nan),
    ],
)
def test_numbers_that_would_mislead_a_kernel_are_refused(saved, name, value, tmp_path):
    array = np.load(io.BytesIO(members(saved)[f"Model/{name}.npy"]))
    array[-1] = value
    (tmp_path / "bad.mfdash").write_bytes(rezipped(saved, {f"Model/{name}.npy": npy(array)}).getvalue())
    with pytest.raises(InputError, match="damaged"):
        mfdash.load(tmp_path / "bad.mfdash")


def test_a_lying_header_and_a_zip_bomb_are_refused_in_little_memory(saved):
    header = {"descr": "<i4", "fortran_order": False, "shape": (200_000_000,)}
    np.lib.format.write_array_header_1_0(lie := io.BytesIO(), header)
    liar = rezipped(saved, {"Model/data/log/user.npy": lie.getvalue()})
    bomb = rezipped(saved, {"Model/data/log/user.npy": npy(np.zeros(10_000_000, np.int32))}, zipfile.ZIP_DEFLATED)
    tracemalloc.start()
    try:
        for file, message in ((liar, "damaged"), (bomb, "compressed")):
            with pytest.raises(InputError, match=message):
                models.load(file)
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


def test_one_array_cannot_be_read_many_times_over(saved):
    def repeat(manifest):
        manifest["content"]["scorer"]["predictor"]["weights"]["groups"] *= 1000

    file = with_manifest(saved, repeat)
    with pytest.raises(InputError, match="damaged"):
        models.load(file)


def test_a_pickled_array_is_refused(saved):
    with pytest.raises(InputError, match="damaged"):
        models.load(rezipped(saved, {"Model/data/log/user.npy": npy(np.array([{}], object))}))


def test_values_of_the_wrong_type_are_refused(saved):
    for field, value in (("mean", "3.5"), ("users", None), ("groups", 7), ("surprise", 1)):
        with pytest.raises(InputError, match="damaged"):
            models.load(
                with_manifest(
                    saved,
                    lambda all_, new={field: value}: all_["content"]["scorer"]["predictor"]["weights"].update(new),
                )
            )


def test_newer_oversized_missing_and_other_files_are_each_named_as_such(saved, small, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"newer mfdash \(format 99\)"):
        models.load(with_manifest(saved, lambda manifest: manifest.update(version=99)))
    with pytest.raises(InputError, match=r"Could not open gone\.mfdash"):
        models.load(tmp_path / "gone.mfdash")
    storage.save(small, tmp_path / "data.mfdash")
    with pytest.raises(InputError, match="does not hold a saved model"):
        models.load(tmp_path / "data.mfdash")
    with pytest.raises(InputError, match="too large: its manifest"):
        models.load(rezipped(saved, {storage.MANIFEST: b" " * (storage.LARGEST_MANIFEST + 1)}))
    monkeypatch.setattr(storage, "free_memory", lambda: 10**7)
    with pytest.raises(InputError, match="too large: it needs"):
        models.load(rezipped(saved, {"more": bytes(storage.LARGEST_MANIFEST)}))


def test_a_process_killed_in_mid_save_leaves_the_old_file_whole(saved, tmp_path):
    (path := tmp_path / "model.mfdash").write_bytes(saved)
    code = (
        "import os, sys; from mfdash import storage\n"
        "with storage.replacing(sys.argv[1]) as file: file.write(b'half'); file.flush(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 9
    assert path.read_bytes() == saved


def test_a_full_disk_is_named_and_leaves_the_old_file_whole(small_run, tmp_path):
    resource = pytest.importorskip("resource")
    (path := tmp_path / "model.mfdash").write_bytes(b"before")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
    try:
        with pytest.raises(InputError, match=r"Could not write model\.mfdash"):
            storage.save(small_run.model, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"before"]
