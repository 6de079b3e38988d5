"""What becomes of whatever is already at the place where a file is saved."""

import os
import stat

import pytest

from mfdash import storage
from mfdash.errors import InputError

pytestmark = pytest.mark.skipif(os.name != "posix", reason="These are POSIX's modes and kinds of file.")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("before", [0o600, 0o640, 0o664])
def test_the_mode_is_kept_from_the_first_byte_on(tmp_path, before):
    (path := tmp_path / "model").touch()
    path.chmod(before)
    with storage.replacing(path) as file:
        assert {mode(one) for one in tmp_path.iterdir()} == {before}
        file.write(b"new")
    assert (path.read_bytes(), mode(path)) == (b"new", before)


def test_a_new_file_gets_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    with storage.replacing(tmp_path / "new"):
        pass
    assert mode(tmp_path / "new") == mode(tmp_path / "usual")


@pytest.mark.parametrize("dangling", [False, True])
def test_a_link_is_followed(tmp_path, dangling):
    (real := tmp_path / "models" / "one").parent.mkdir()
    if not dangling:
        real.write_bytes(b"old")
    (link := tmp_path / "current").symlink_to("models/one")
    with storage.replacing(link) as file:
        file.write(b"new")
    assert link.is_symlink() and real.read_bytes() == b"new"


@pytest.mark.parametrize("make", ["mkfifo", "mkdir"])
def test_what_is_no_file_is_refused_and_left_alone(tmp_path, make):
    getattr(os, make)(path := tmp_path / "model")
    with pytest.raises(InputError, match="not an ordinary file"), storage.replacing(path):
        pass
    assert list(tmp_path.iterdir()) == [path] and not path.is_file()
