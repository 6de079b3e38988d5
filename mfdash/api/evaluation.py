"""`split`, `folds` and `evaluate`: the test rows, and anyone's score on them."""

import numbers
import os
import warnings
from dataclasses import replace
from typing import Any

import pandas as pd

from mfdash.api import given
from mfdash.api.planning import checked, split_at
from mfdash.api.recommender import Recommender, load
from mfdash.data.dataset import Dataset
from mfdash.data.events import exact
from mfdash.data.read import read, read_table
from mfdash.data.source import LIMITS, Limits, Source
from mfdash.errors import InputError
from mfdash.evaluation import rivals
from mfdash.evaluation.judging import FEWEST_TEST_ROWS, Answers, TestSet
from mfdash.evaluation.method import METRIC_NAMES
from mfdash.evaluation.metrics import TOP
from mfdash.evaluation.run import Scores
from mfdash.evaluation.splits import GIVEN, SHARE, Split, folds_of, windows_of
from mfdash.models.settings import Settings

MOST_FOLDS = 100


def split(
    data: Dataset,
    holdout: str | None = None,
    share: float = SHARE,
    seed: int = 0,
    *,
    cut: Any = None,
    horizon: int | None = None,
) -> tuple[Dataset, Dataset]:
    """The rows to learn from and the rows to test on. With the same holdout, cut and horizon, they are `train`'s."""
    asked = Settings.of(holdout=holdout, horizon=horizon, seed=seed)
    if not isinstance(share, numbers.Real) or not 0 < float(share) < 1:
        raise InputError(f"share must be a number between 0 and 1, not {share!r}.")
    checked(data).require_rows()
    how = replace(split_at(data, asked, cut), share=float(share))
    if share != SHARE and how.holdout not in ("latest", "random"):
        raise InputError(f'The holdout "{how.holdout}" takes no share. Pass holdout="latest" or holdout="random".')
    past, future = TestSet.rows_of(data, how, asked.seed)
    if not len(past.log) or not len(future.log):
        raise InputError(f'The holdout "{how.holdout}" leaves no rows on one side: this data has too few.')
    return past, future


def folds(
    data: Dataset, count: int = 5, holdout: str | None = None, seed: int = 0, *, horizon: int | None = None
) -> list[tuple[Dataset, Dataset]]:
    """Pairs like `split`'s. Under "date" they are the last windows, the oldest first; otherwise, random folds."""
    asked = Settings.of(holdout=holdout, horizon=horizon, seed=seed)
    return [(test.train, test.held) for test in fold_tests(checked(data), count, asked)]


def evaluate(
    what: Any, past: Dataset, future: Dataset, k: int = TOP, *, liked: float | None = None, per_user: bool = False
) -> Any:
    """A dict of figures on the rows of `future` or, with `per_user`, a DataFrame with a row for each user.

    `what` has learned from `past`. It is a Recommender, any object with a scorer's `scores`, or a table or file of
    user, item, rank or of user, item, prediction. A list may hold one table of each. What is amiss is warned of.
    """
    test = prepared_test(past, split_at(past, Settings.of(liked=liked), test=future), future, k, fewest=1)
    if per_user:
        answers = answers_of(what, test)
        result, notes = test.by_user(answers), answers.notes
    else:
        scores, notes = scores_of(what, test)
        result = {name: scores.figures[name] for name in (*METRIC_NAMES, "interval") if name in scores.figures}
    if not len(result):
        raise InputError("There is nothing to judge lists by: no user of the training rows has a new hit in the test.")
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return result


def rows_of(part: Dataset) -> pd.DataFrame:
    """One side of a split, as other tools and `read` take it. Times that only count steps stay numbers."""
    rows = part.events.rename(columns={"value": "rating" if part.kind == "ratings" else "quantity"})
    if part.words and part.log.word is not None:  # `value` is the quantity times the weight of the word
        weights = rows["event"].map({word.name: word.weight or 1 for word in part.words}).fillna(1).to_numpy("float32")
        rows[rows.columns[2]] = exact(part.log.value / weights)
    return rows if part.has_dates or part.log.time is None else rows.assign(time=part.log.time)


def read_test(source: Source, like: Dataset, **options: Any) -> Dataset:
    """A file of test rows, with the columns of the training file."""
    return read(source, like=like, **options)


def read_answers(source: Source, limits: Limits = LIMITS) -> pd.DataFrame:
    """A rival's file of lists or predictions."""
    return read_table(source, limits=limits)


def prepared_test(
    data: Dataset, how: Split, held: Dataset | None = None, k: int = TOP, fewest: int = FEWEST_TEST_ROWS
) -> TestSet:
    """Cut from `data`, unless the test rows are given."""
    if isinstance(k, bool) or not isinstance(k, numbers.Integral) or k < 1:
        raise InputError(f"k must be a whole number from 1 up, not {k!r}.")
    data.require_rows()
    given.require_memory(data.active_users, int(k))
    train, held = TestSet.rows_of(data, how) if held is None else (data, held)
    test = TestSet(train, held, how, int(k), fewest)
    if not test.usable:
        sizes = f"{len(train.rated()):,} and {len(test.rated):,}"
        raise InputError(f"Judging needs at least {fewest} training rows and as many test rows, and there are {sizes}.")
    if how.holdout == GIVEN and (twice := rivals.repeated_ratings(test)):
        warnings.warn(f"{twice:,} of the {len(test.rated):,} test ratings are in the training rows too.", stacklevel=3)
    return test


def fold_tests(data: Dataset, count: int, asked: Settings, k: int = TOP, last: Split | None = None) -> list[TestSet]:
    """`last` is the split that the settings would give by themselves."""
    if isinstance(count, bool) or not isinstance(count, numbers.Integral) or not 2 <= count <= MOST_FOLDS:
        raise InputError(f"The number of folds must be a whole number from 2 to {MOST_FOLDS}, not {count!r}.")
    data.require_rows()
    last = last or split_at(data, asked)
    if last.cut is not None:
        return [prepared_test(data, window, k=k, fewest=1) for window in windows_of(data, last, count)]
    if asked.holdout in ("next", "latest"):
        raise InputError(f'holdout="{asked.holdout}" gives one split. For folds, use holdout="random" or "date".')
    how = Split("random", share=1 / count, liked=asked.liked)
    return [prepared_test(train, how, held, k, fewest=1) for train, held in folds_of(data, count, asked.seed)]


def scores_of(what: Any, test: TestSet) -> tuple[Scores, tuple[str, ...]]:
    """With notes on what is amiss."""
    if isinstance(what := _opened(what), Recommender):
        return test.judge(rivals.model_for(what.model, test), exact=True), ()
    answers = answers_of(what, test)
    return test.score(answers), answers.notes


def answers_of(what: Any, test: TestSet) -> Answers:
    what = _opened(what)
    if isinstance(what, Recommender):
        return test.answers_of(rivals.model_for(what.model, test))
    if isinstance(what, pd.DataFrame):
        return rivals.answers_in(what, test)
    if isinstance(what, list | tuple) and what:
        parts = [answers_of(part, test) for part in what]
        kinds = [[one for one in found if one is not None] for found in zip(*(part[:2] for part in parts), strict=True)]
        if max(map(len, kinds)) > 1:
            raise InputError("One rival can have one table of lists and one of predictions, and no more.")
        predictions, lists = (found[0] if found else None for found in kinds)
        return Answers(predictions, lists, tuple(note for part in parts for note in part.notes))
    if callable(getattr(what, "scores", None)):
        return rivals.answers_of_scorer(what, test)
    raise InputError(f"Can't judge a {type(what).__name__}. Give a model, a scorer or a table. {rivals.FORMS}")


def _opened(what: Any) -> Any:
    if not isinstance(what, str | os.PathLike):
        return what
    return load(what) if os.fspath(what).endswith(".mfdash") else read_answers(what)
