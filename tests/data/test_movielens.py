import pytest

from mfdash import InputError
from mfdash.data.movielens import download
from mfdash.data.read import read
from tests.needs import self_signed
from tests.publisher import publisher


def test_a_download_reports_progress_and_reads_with_its_titles(monkeypatch):
    shares = []
    with publisher(monkeypatch):
        data = read(download("ml-latest-small", shares.append))
    assert (len(data), len(data.item_tags)) == (5000, 12)
    assert data.titles is not None
    assert shares == sorted(shares) and shares[0] < shares[-1] == 1


def test_each_failure_says_what_happened(monkeypatch):
    with publisher(monkeypatch):
        for name, cause in [("ml-100k", "broke off"), ("ml-1m", "error 404"), ("../other", "no MovieLens edition")]:
            with pytest.raises(InputError, match=cause):
                download(name)
    with pytest.raises(InputError, match="offline"):
        download("ml-1m")


def test_a_bad_certificate_is_not_taken_for_being_offline(monkeypatch, tmp_path):
    with publisher(monkeypatch, self_signed(tmp_path)), pytest.raises(InputError, match=r"certificate.*self.signed"):
        download("ml-latest-small")
