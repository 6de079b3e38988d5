"""Which index to use: the fastest that reaches a recall, on the measured queries and again on fresh ones."""

from collections.abc import Sequence
from dataclasses import dataclass

from mfdash.errors import InputError
from mfdash.search.comparison import IndexComparison, Measurement
from mfdash.search.names import FOR_USER, METRICS, SIMILAR_ITEMS, SIMILAR_USERS, USUAL_NEED, checked_recall


@dataclass(frozen=True)
class Advice:
    need: float
    single: bool  # for queries that come one at a time, rather than in batches
    ranking: list[Measurement]  # of each index that reaches the need, its fastest setting that does; the fastest first
    short: list[Measurement]  # of each other index, its most accurate setting
    rejected: list[Measurement]  # faster than the choice and good enough at first, but not on fresh queries
    lists: bool  # whether it goes by the speed of whole lists, or of bare queries

    @classmethod
    def of(
        cls, results: Sequence[Measurement], need: float = USUAL_NEED, single: bool = False, bare: bool = False
    ) -> "Advice":
        """Where whole lists were timed, they decide, since lists are what the user will ask for."""
        lists = not bare and all(result.speed(single, lists=True) > 0 for result in results)
        ordered = sorted(results, key=lambda result: -result.speed(single, lists))
        best: dict[str, Measurement] = {}
        rejected = []
        for result in ordered:
            if result.reaches(checked_recall(need)):
                best.setdefault(result.index, result)
            elif result.full_recall >= need > result.fresh_recall and not best:
                rejected.append(result)
        if "exact" not in best:
            raise InputError("There is no advice to give, since exact search has not been measured.")
        by_recall = sorted(results, key=lambda result: result.full_recall)
        short = {result.index: result for result in by_recall if result.index not in best}
        return cls(need, single, list(best.values()), list(short.values()), rejected, lists)

    @property
    def best(self) -> list[Measurement]:
        """One setting of each index."""
        return self.ranking + self.short

    @property
    def choice(self) -> Measurement:
        return self.ranking[0]

    @property
    def exact(self) -> Measurement:
        return next(result for result in self.ranking if result.index == "exact")

    @property
    def exact_wins(self) -> bool:
        return self.choice is self.exact

    def speed(self, result: Measurement) -> float:
        return result.speed(self.single, self.lists)

    @property
    def headline(self) -> str:
        does = "makes lists" if self.lists else "is"
        if self.exact_wins:
            return f"Use exact search: no index {does} faster at a recall of {self.need:g}."
        gain = self.speed(self.choice) / self.speed(self.exact)
        return f"Use {_named(self.choice)}: it {does} {gain:.1f} times as fast as exact search."

    @property
    def reasons(self) -> str:
        choice, manner = self.choice, "one at a time" if self.single else "in batches"
        work = "It ranks {:,.0f} users' lists" if self.lists else "The bare search answers {:,.0f} queries"
        said = [f"{work.format(self.speed(choice))} a second {manner}, on one thread."]
        if not self.exact_wins:
            said.append(
                f"Its recall is {_recall(choice.full_recall)}, and {_recall(choice.fresh_recall)} on fresh queries."
            )
            if self.lists:
                said.append(f"It keeps {choice.list_recall:.1%} of the model's real top 10.")
        elif len(self.ranking) > 1:
            second = self.ranking[1]
            said.append(f"Next is {_named(second)}, with {self.speed(second):,.0f}.")
            bare = max(self.ranking, key=lambda result: result.speed(self.single))
            if bare is not choice:
                gain = bare.speed(self.single) / choice.speed(self.single)
                said.append(
                    f"On bare queries for 10 neighbours, {_named(bare)} is {gain:.1f} times as fast, but a list needs "
                    "more candidates than that."
                )
        if self.rejected:
            first = self.rejected[0]
            fresh = _recall(first.fresh_recall)
            said.append(f"On fresh queries, the faster {_named(first)} fell to {fresh}.")
        return " ".join(said)

    def dimensions(self, comparison: IndexComparison) -> int | None:
        """How many leading dimensions the choice indexes, or None for all."""
        return None if self.exact_wins else comparison.dimensions

    def code(self, comparison: IndexComparison, path: str | None) -> str:
        """Lines that follow the advice, for a model or vectors saved at `path`. None is for the textbook's vectors."""
        problem, model = comparison.problem, comparison.model
        options = [f'"{self.choice.index}"']
        if problem.question != FOR_USER:
            options.append(f'question="{problem.question}"')
        if not self.exact_wins:
            options.append(f"effort={self.choice.effort}")
        if dimensions := self.dimensions(comparison):
            options.append(f"dimensions={dimensions}")
        if problem.question in METRICS:
            reader = "read_vectors" if path else "textbook_vectors"
            return (
                f"from mfdash.api.search import build_index, {reader}\n\n"
                f"vectors = {reader}({repr(path) if path else ''})\n"
                f"index = build_index(vectors, {', '.join(options)})\n"
                "rows, scores = index.search(vectors[:5], k=10)\n"
                "print(rows)\n"
            )
        assert model is not None
        asker = (model.data.items if problem.question == SIMILAR_ITEMS else model.data.users)[problem.askers[0]]
        call = {FOR_USER: "recommend", SIMILAR_ITEMS: "similar", SIMILAR_USERS: "similar_users"}[problem.question]
        return (
            "import mfdash\nfrom mfdash.api.search import build_index, query_for\n\n"
            f"model = mfdash.load({path!r})\n"
            f"index = build_index(model, {', '.join(options)})\n\n"
            "# With ids, titles and filters. Making the table adds about a millisecond to each call.\n"
            f"print(model.{call}({asker!r}{'' if self.exact_wins else ', index=index'}))\n\n"
            "# The bare search.\n"
            f"query = query_for(model, {asker!r}, index.question)\n"
            "rows, scores = index.search(query, k=10)\n"
            f"print(model.model.data.{'users' if problem.question == SIMILAR_USERS else 'items'}[rows[0]])\n"
        )


def _named(result: Measurement) -> str:
    whose = "mfdash's own forest, not the package of that name; " * (result.index == "annoy")
    return f"{result.index} ({whose}{result.setting})"


def _recall(share: float) -> str:
    """Never rounded up to 1."""
    return f"{min(share, 0.999):.3f}" if share < 1 else "1"


def best_trade_offs(results: Sequence[Measurement], single: bool = False, lists: bool = False) -> list[Measurement]:
    """The results that no other beats in both recall and speed, the fastest first."""
    front: list[Measurement] = []
    for result in sorted(results, key=lambda result: (-result.speed(single, lists), -result.full_recall)):
        if not front or result.full_recall > front[-1].full_recall:
            front.append(result)
    return front
