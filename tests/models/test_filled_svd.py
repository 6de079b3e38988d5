import numpy as np
import pytest

from mfdash.models.ratings.filled_svd import solve
from mfdash.models.settings import Settings


@pytest.mark.parametrize("factors", [1, 3, 50])
def test_it_is_the_truncated_svd_of_the_dense_filled_matrix(toy, factors):
    rated = toy.rated()
    ratings = np.full((len(toy.users), len(toy.items)), np.nan)
    ratings[rated.user, rated.item] = rated.value
    means = np.append(np.nanmean(ratings[:, :-1], axis=0), rated.value.mean())  # nobody rated the last item
    left, strengths, right = np.linalg.svd(np.where(np.isnan(ratings), means, ratings) - means, full_matrices=False)
    expected = means + (left * strengths)[:, :factors] @ right[:factors]

    (epoch,) = solve(toy, Settings(factors=factors))
    user, item = np.indices(ratings.shape).reshape(2, -1)
    np.testing.assert_allclose(epoch.weights().unclipped(user, item, None), expected.ravel(), atol=1e-3)
