"""A model's formula in LaTeX, with the terms that are switched on lit and the rest dimmed."""

from mfdash.api.planning import ModelOptions, Settings
from mfdash.ui import charts

DIM = "#9AA1AD"
TERM_COLOURS = {
    "biases": charts.BLUE,
    "implicit": charts.GREEN,
    "attributes": charts.VIOLET,
    "time": charts.RED,
    "confidence": charts.PINK,
}
SYMBOLS = {
    "all": "$u$ is a user and $i$ an item. $p_u$ and $q_i$ are their factors, and $q_i \\cdot p_u$ their match.",
    "rating": "$r_{ui}$ is a rating, and $\\hat r_{ui}$ its prediction. Training makes the loss small.",
    "penalty": "$\\lambda$ is the penalty. It pulls the weights $\\theta$ to zero, so that they don't learn the noise.",
    "biases": "$\\mu$ is the mean rating. $b_u$ and $b_i$ say how far above it the user rates, and the item is rated.",
    "implicit": (
        "$N(u)$ is the set of items that the user touched, whatever they thought of them. Each has a second vector "
        "$x_j$, which adds to the user's taste. This term is all that SVD++ adds to SVD."
    ),
    "attributes": "$A(u)$ is the set of the user's attributes, such as an age band. Each adds its vector $y_a$.",
    "time": (
        "$b_i(t)$ and $b_u(t)$ change with the date $t$. Where tastes drift, $\\operatorname{dev}_u(t)$ grows with the "
        "days since the user's mean date, and $\\alpha_u$ is the direction."
    ),
    "confidence": "$c$ is the confidence in one row: how much it counts.",
    "history": "$w_{uj}$ is how much an item of the history counts. Tuning may lower it for a dislike, or an old item.",
    "ridge-svd": (
        "$U S V^\\top$ is the truncated SVD of who touched what, with strengths $s$, and $V_j$ an item's row. A user's "
        "vector is the sum over their items $N(u)$, with popular ones damped by $k_j$."
    ),
    "ials": "$\\alpha_0$ is the background: the weight of each pair that never met, whose match should be zero.",
    "filled-svd": "$\\bar r_i$ is the item's mean rating, and $P$ and $Q$ hold all the vectors.",
    "bpr": (
        "$N(u)$ is the set of the user's items. $\\sigma$ turns the lead of one of them, $j$, over a random other "
        "item $k$ into the chance that the two are in the right order."
    ),
    "neighbours": (
        "$u$ is a user and $N(u)$ their items. $x_j$ is the column of who chose $j$, and $s_{ji}$ how alike two items "
        "are. The penalty $\\lambda$ shrinks a likeness that few users back."
    ),
    "surprise": (
        "$\\hat r_{ui}$ is a predicted rating. $e_{uj}$ is how far a rating lay above the mean $\\mu$ and the biases "
        "$b_u + b_j$, $c_{ij}$ the likeness of two items' $e$, and $d$ a damping."
    ),
    "ease": (
        "$u$ is a user and $N(u)$ their items. $X$ holds who chose what, and $s_{ji}$ is the weight of $j$ in a "
        "regression of item $i$ on all the others, under the penalty $\\lambda$."
    ),
}
ITEM_WEIGHTS = {
    "neighbours": r"s_{ji} = \dfrac{x_j \cdot x_i}{\|x_j\| \|x_i\| + \lambda} \quad \text{for the nearest } i",
    "ease": r"s_{ji} = -P_{ji} / P_{ii} \qquad P = (X^\top X + \lambda I)^{-1}",
}
OF_HISTORIES = ("ridge-svd", "ials", "bpr", *ITEM_WEIGHTS)
NEIGHBOURS_RATING = r"\hat r_{ui} = \mu + b_u + b_i + \dfrac{\sum_j c_{ij}\, e_{uj}}{d + \sum_j c_{ij}}"


def key(options: ModelOptions) -> str:
    """A Markdown list, for the symbols that this model can have."""
    wanted = {"all", options.base, *(term.name for term in options.terms)}
    wanted |= {"rating"} if options.predicts_ratings else set()
    wanted |= {"penalty"} if "regularization" in options.numbers else set()
    if options.base in ITEM_WEIGHTS:  # they have no factors, and no loss
        wanted = {options.base, "confidence"} | ({"surprise"} if options.predicts_ratings else set())
    wanted |= {"history"} if options.base in OF_HISTORIES else set()
    return "\n".join(f"- {meaning}" for name, meaning in SYMBOLS.items() if name in wanted)


def differences(one: Settings, other: Settings) -> str:
    """A Markdown list, for the terms that only one of two models has."""
    terms = [name for name in TERM_COLOURS if bool(one[name]) != bool(other[name])]
    return "\n".join(f"- {SYMBOLS[name]}" for name in terms)


def swatch(term: str) -> str:
    """Markdown for a dot in the term's colour."""
    return f':color[●]{{foreground="{TERM_COLOURS[term]}"}}' if term in TERM_COLOURS else ""


def lines(plan: Settings, options: ModelOptions) -> list[str]:
    """Each can break between its terms, as a phone needs."""

    def term(name: str, latex: str) -> str:
        if getattr(plan, name):
            return rf"\textcolor{{{TERM_COLOURS[name]}}}{{{latex}}}"
        return rf"\textcolor{{{DIM}}}{{\cancel{{{latex}}}}}"

    weight, penalty = term("confidence", "c_{ui}"), r"\lambda \|\theta\|^2"
    emphasis = term("confidence", "c_{uj}") + r"\, w_{uj}"
    squares = rf"\text{{loss}} = \sum {weight}\, (r_{{ui}} - \hat r_{{ui}})^2"
    if not options.terms and options.base != "filled-svd":
        return []
    if options.base == "ridge-svd":
        return [
            rf"\text{{interest}}_{{ui}} = q_i \cdot \sum_{{j \in N(u)}} {emphasis}\, k_j V_j",
            r"q_i \propto \dfrac{s^2}{s^2 + \lambda}\, V_i \qquad \text{where touches} \approx U S V^\top",
        ]
    if options.base == "ials":
        return [
            r"\text{interest}_{ui} = q_i \cdot p_u",
            rf"\text{{loss}} = \sum_{{\text{{touched}}}} {emphasis} (1 - q_j \cdot p_u)^2"
            rf" + \alpha_0 \sum_{{\text{{all}}}} (q_i \cdot p_u)^2 + {penalty}",
        ]
    if options.base == "bpr":
        return [
            r"\text{interest}_{ui} = q_i \cdot p_u",
            rf"\text{{loss}} = -\sum_{{j \in N(u),\ k \notin N(u)}} {emphasis}"
            rf"\log \sigma(p_u \cdot (q_j - q_k)) + {penalty}",
        ]
    if options.base in ITEM_WEIGHTS:
        interest = rf"\text{{interest}}_{{ui}} = \sum_{{j \in N(u)}} {emphasis}\, s_{{ji}}"
        return [interest, ITEM_WEIGHTS[options.base]] + [NEIGHBOURS_RATING] * options.predicts_ratings
    if not options.predicts_ratings:
        return []
    if options.base == "nmf":
        biases = term("biases", r"\mu + b_u + b_i")
        return [rf"\hat r_{{ui}} = {biases} + q_i \cdot p_u, \qquad p_u \ge 0,\ q_i \ge 0", f"{squares} + {penalty}"]
    if options.base == "filled-svd":
        return [r"\hat r_{ui} = \bar r_i + q_i \cdot p_u", r"P Q^\top = \text{truncated SVD of } (r_{ui} - \bar r_i)"]
    biases = term("biases", r"\mu + b_u + b_i") + " + " + term("time", "b_u(t) + b_i(t)")
    taste = [
        "p_u" if options.base == "bayes" else "p_u + " + term("time", r"\alpha_u \operatorname{dev}_u(t)"),
        term("implicit", r"|N(u)|^{-\frac12} \sum_{j \in N(u)} x_j"),
        term("attributes", r"\sum_{a \in A(u)} y_a"),
    ]
    penalty = r"\text{learned priors}" if options.base == "bayes" else penalty
    return [
        rf"\hat r_{{ui}} = {biases} + q_i \cdot \big({' + '.join(taste)}\big)",
        f"{squares} + {penalty}",
    ]
