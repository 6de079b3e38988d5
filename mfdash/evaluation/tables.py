"""A comparison as a table: for a DataFrame, for its spread over folds or seeds, and for a paper."""

import re
from importlib.metadata import version
from itertools import pairwise

import numpy as np
import pandas as pd

from mfdash.evaluation.method import METRIC_NAMES, label_of
from mfdash.evaluation.run import Entry
from mfdash.evaluation.verdict import TOPICS, Names, goodness, ladder_metric

LOWER_IS_BETTER = ("rmse", "mae")
LIBRARIES = ("mfdash", "numpy", "scipy", "numba")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
_LATEX |= {"–": r"\textendash{}", '"': r'\texttt{"}', "`": r"\textasciigrave{}", "≤": r"$\le$", "≥": r"$\ge$"}
_GREEK = "alpha beta gamma delta epsilon eta theta kappa lambda mu nu rho sigma tau phi omega"  # as in "λ = 0.1"
_LATEX |= {letter: f"$\\{name}$" for letter, name in zip("αβγδεηθκλμνρστφω", _GREEK.split(), strict=True)}
_LATEX |= {mark: f"\\{mark}" for mark in "&%$#_{}"}


def details(entries: list[Entry]) -> pd.DataFrame:
    """A row for each entry. `lists` names a second model that made its lists, and `own_ndcg` is without that."""
    has_second = any(entry.lists for entry in entries)
    rows = []
    for entry in entries:
        figures = entry.scores.figures
        own = figures.get("own_ndcg" if entry.lists else "ndcg") if has_second else None
        figures = figures | {"own_ndcg": np.nan if own is None else own}
        costs = {} if entry.is_rival else {"seconds": entry.seconds, "megabytes": entry.size / 1e6}
        marks = {"rival": entry.is_rival or None, "stopped": entry.is_stopped or None, "repetition": entry.repetition}
        rows.append(
            {"model": entry.name, "baseline": entry.is_baseline, "lists": entry.lists, **marks}
            | {name: figures.get(name, np.nan) for name in METRIC_NAMES}
            | costs
        )
    table = pd.DataFrame(rows).dropna(axis="columns", how="all")
    return table.assign(**{name: table[name].notna() for name in ("rival", "stopped") if name in table})


def summary(entries: list[Entry]) -> pd.DataFrame:
    """A row for each model. Over several repetitions, each figure is the mean, with a column `_std` beside it."""
    table = details(entries)
    if "repetition" not in table:
        return table
    groups, columns = table.drop(columns="repetition").groupby("model", sort=False), {}
    for name, column in table.drop(columns=["model", "repetition"]).items():
        columns[name] = groups[name].mean() if column.dtype.kind == "f" else groups[name].first()
        if name in METRIC_NAMES:
            columns[f"{name}_std"] = groups[name].std()
    return pd.DataFrame(columns).reset_index()


def on_spread(entries: list[Entry]) -> list[str]:
    """The best against the next and against the best baseline, repetition by repetition."""
    sentences, by_name = [], {entry.name: entry for entry in entries}
    for metric, topic in TOPICS.items():
        table = _goodness(entries, metric)
        if len(order := [by_name[name] for name in table.mean().sort_values(ascending=False, kind="stable").index]) < 2:
            continue
        best, across = order[0], next((one for one in order if one.is_baseline != order[0].is_baseline), order[1])
        words, names = [], Names([best, order[1], across], metric)
        for other in dict.fromkeys([order[1], across]):
            leads = (table[best.name] - table[other.name]).dropna()
            words.append(
                f"{names.of(best)} is ahead of {names.of(other)} in {(leads > 0).sum()} of {len(leads)}, "
                f"by {_range(leads, metric.removeprefix('repeat_'), entries)}."
            )
        sentences.append(f"{topic}: {' '.join(words + names.credits())}")
    notes = {
        entry.name: f"{entry.name}, {entry.repetition}: {' '.join(entry.notes)}" for entry in entries if entry.notes
    }
    return sentences + list(notes.values())


def on_ladder_spread(rungs: list[Entry]) -> list[str]:
    """Whether each gain keeps its sign over the repetitions, and the gains their order."""
    metric = ladder_metric(rungs)
    gains, sentences = _goodness(rungs, metric).diff(axis="columns").iloc[:, 1:].dropna(), []
    if gains.empty:
        return []
    for name, own in gains.items():
        sign = "a gain" if (own > 0).all() else "a loss" if (own < 0).all() else None
        steady = f"{sign} in all {len(own)}" if sign else f"not steady: a gain in {(own > 0).sum()} of {len(own)}"
        sentences.append(f"{name}: {steady}, by {_range(own, metric, rungs)}.")
    order = gains.mean().sort_values(ascending=False).index
    swaps = [f"“{one}” and “{other}”" for one, other in pairwise(order) if (gains[one] <= gains[other]).any()]
    kept = f"the gains keep their order in all {len(gains)}"
    return [*sentences, f"Order: {'these gains change places: ' + '; '.join(swaps) if swaps else kept}."]


def _goodness(entries: list[Entry], metric: str) -> pd.DataFrame:
    """A row for each repetition, and a column for each model."""
    columns: dict[str, dict[str | None, float]] = {}
    for entry in entries:
        if metric in entry.scores.tallies:
            columns.setdefault(entry.name, {})[entry.repetition] = goodness(entry.scores, metric)
    return pd.DataFrame(columns, dtype=float)


def _range(leads: pd.Series, metric: str, entries: list[Entry]) -> str:
    label = label_of(metric, entries[0].scores.k)
    return f"{leads.mean():.4f} {label} on average ({leads.min():.4f} to {leads.max():.4f})"


def versions() -> str:
    return ", ".join(f"{name} {version(name)}" for name in LIBRARIES)


def as_markdown(table: pd.DataFrame, k: int, caption: str) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))

    header, *rows = (
        [f"**{escaped(text)}**" if best else escaped(text) for text, best in row] for row in _cells(table, k)
    )
    rule = ["---" if label in ("Model", "Lists made by") else "---:" for label in header]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows)) + f"\n{escaped(caption)}\n"


def as_latex(table: pd.DataFrame, k: int, caption: str) -> str:
    def escaped(text: str) -> str:
        return re.sub("-(?=-)", "-{}", " ".join(text.split()).translate(str.maketrans(_LATEX)))

    header, *rows = (
        [rf"\textbf{{{escaped(text)}}}" if best else escaped(text) for text, best in row] for row in _cells(table, k)
    )
    alignment = "".join("l" if label in ("Model", "Lists made by") else "r" for label in header)
    lines = [r"% Needs \usepackage{booktabs,graphicx}. Names in another script than Latin need a font that has it."]
    lines += [r"\begin{table}", r"\centering", rf"\caption{{{escaped(caption)}}}"]
    lines += [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
    lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", " & ".join(header) + r" \\", r"\midrule"]
    lines += [" & ".join(row) + r" \\" for row in rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", r"\end{table}", ""])


def _cells(table: pd.DataFrame, k: int) -> list[list[tuple[str, bool]]]:
    """The header and the rows: each cell's text, and whether it is the best of its column."""
    names = table["model"] + (np.where(table["stopped"], " (stopped)", "") if "stopped" in table else "")
    columns = {"Model": [(name, False) for name in names]}
    if "lists" in table and "ndcg" in table:
        columns["Lists made by"] = [
            (name, False) for name in table["lists"].fillna("itself").mask(table["ndcg"].isna(), "–")
        ]
    for name in (name for name in METRIC_NAMES if name in table):
        means, spreads = table[name], table.get(f"{name}_std", table[name] * np.nan)
        best = means.min() if name in LOWER_IS_BETTER else means.max()
        columns[label_of(name, k)] = [
            ("–" if np.isnan(mean) else f"{mean:.4f}" + f" ± {spread:.4f}" * (not np.isnan(spread)), mean == best)
            for mean, spread in zip(means, spreads, strict=True)
        ]
    return [[(label, False) for label in columns], *map(list, zip(*columns.values(), strict=True))]
