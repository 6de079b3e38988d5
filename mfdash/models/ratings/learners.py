"""What each solver of the rating model leaves to choose."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.models.learner import VERY_FEW_ROWS, Dimension, Epoch, Learner, Space, Stage, is_thin, price_of_doubling
from mfdash.models.ratings import als, biases, filled_svd, gibbs, sgd
from mfdash.models.ratings.weights import RatingWeights
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor

PRICE_OF_DOUBLING = 5e-4  # the share of the RMSE that twice the factors must save
TRIALS = (14, 24)  # on large data, and on small
WORK = 8_000_000  # trials times rows, between those
COSTLY_ROWS = 500_000  # from which a trial with N(u) takes about a second
SLIGHT_GAIN = 0.0012  # of the RMSE
SHORT_CHAIN = 50
THIN_CHAIN = 30
MANY_IDS = 100_000
MOST_AT_ONCE = 4  # a guess at the fifth trial from now is seldom right


class RatingLearner(Learner[RatingWeights]):
    """Given validation rows, a solver reports its squared error on them as its noise, or else gives a `probe`."""

    dimensions: tuple[Dimension, ...] = ()
    most_epochs: int | None = None  # of a trial, which stops early

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self.validation: Dataset | None = None

    def first_trial(self, settings: Settings) -> dict[str, Any]:
        return {"epochs": self.most_epochs}

    def trials_at_once(self, settings: Settings) -> int:
        """More than one, where a fit can't use every core by itself."""
        return 1

    def space(self, settings: Settings) -> Space:
        trials = min(max(WORK // len(self.data), TRIALS[0]), TRIALS[1])
        rescue = Dimension("learning_rate", ratio=4, bounds=(1e-4, 1))
        return Space((Stage(self.dimensions, trials),), price_of_doubling(PRICE_OF_DOUBLING, "factors"), rescue=rescue)

    @abstractmethod
    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[RatingWeights]]: ...


class SgdLearner(RatingLearner):
    dimensions = (
        Dimension("regularization", ratio=1.5, bounds=(1e-3, 3)),
        Dimension("learning_rate", ratio=1.4, bounds=(1e-4, 0.15)),
        Dimension("factors", ratio=2, bounds=(2, 200)),
        Dimension("decay", ratio=1.055, bounds=(0.8, 0.95)),
    )
    most_epochs = 30

    def space(self, settings: Settings) -> Space:
        space = super().space(settings)
        [stage] = space.stages
        if settings.biases and settings.implicit and len(self.data) >= COSTLY_ROWS:
            # One round, in which a step that gains next to nothing is the last of its kind.
            dimensions = tuple(replace(one, go_on=SLIGHT_GAIN) for one in stage.dimensions)
            return replace(space, stages=(replace(stage, dimensions=dimensions, repeats=False),))
        if settings.biases or settings.regularization is not None or settings.learning_rate is not None:
            return space

        # Without biases there is a second valley, of many factors and a light penalty. No single step leads to it.
        def lightened(before: Settings, after: Settings) -> Settings:
            scale = before["factors"] / after["factors"]
            paces = {"regularization": scale**0.5, "learning_rate": scale**0.3}
            return after.but(**{name: float(f"{after[name] * pace:.2g}") for name, pace in paces.items()})

        leap = Dimension("factors", ratio=8, bounds=(20, 200), along=lightened)
        return replace(space, stages=(replace(stage, dimensions=(leap, *stage.dimensions)),))

    def trials_at_once(self, settings: Settings) -> int:
        return min(parallel.threads(), MOST_AT_ONCE) if settings.implicit or settings.attributes else 1

    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[RatingWeights]]:
        return sgd.solve(self.data, settings, self.validation)


class AlsLearner(RatingLearner):
    dimensions = (
        Dimension("regularization", ratio=1.3, bounds=(1e-3, 3)),
        Dimension("factors", ratio=2, bounds=(2, 200)),
        # Once the penalty has emptied the spare factors, the error is flat in their number. A leap crosses that.
        Dimension("factors", ratio=6, bounds=(2, 200)),
    )
    most_epochs = 15

    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[RatingWeights]]:
        return als.solve(self.data, settings, self.validation)


class FilledSvdLearner(RatingLearner):
    dimensions = (Dimension("factors", ratio=2, bounds=(1, 200)),)

    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[RatingWeights]]:
        return filled_svd.solve(self.data, settings, self.validation)


class BayesLearner(RatingLearner):
    """All that it leaves to choose is the number of factors. Short chains settle it."""

    def defaults(self, settings: Settings) -> dict[str, Any]:
        return {"epochs": gibbs.usual_sweeps(self.data), "factors": self.factors()[0]}

    def factors(self) -> tuple[int, ...]:
        """Those to try, in turn. Where a great many ids have a rating or two, even the usual number has to pay."""
        if self.data.active_users + self.data.active_items >= MANY_IDS and is_thin(self.data, VERY_FEW_ROWS):
            return (4, 16)
        return (16,) if is_thin(self.data) else (16, 32, 64)

    def epochs(self, settings: Settings) -> int:
        if self.validation is None:
            return settings["epochs"]
        return min(settings["epochs"], THIN_CHAIN if is_thin(self.data) else SHORT_CHAIN)

    def space(self, settings: Settings) -> Space:
        factors = Dimension("factors", self.factors(), go_on=0.003)
        return Space((Stage((factors,), trials=3, repeats=False),), price_of_doubling(0.001, "factors"))

    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[RatingWeights]]:
        if settings["biases_alone"]:
            return BiasesLearner(self.data).solve(settings, monitor)
        return gibbs.solve(self.data, settings.but(epochs=self.epochs(settings)), self.validation)


class BiasesLearner(RatingLearner):
    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[RatingWeights]]:
        yield Epoch(lambda: biases.fit(self.data))


class MeanLearner(RatingLearner):
    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[RatingWeights]]:
        yield Epoch(lambda: biases.fit(self.data, rounds=0))
