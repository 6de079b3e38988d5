"""A model's formula in LaTeX, with the terms that are switched on lit and the rest dimmed."""

from mfdash.model.settings import Settings
from mfdash.ui import charts

DIM = "#9AA1AD"
TERM_COLOURS = {
    "biases": charts.BLUE,
    "implicit": charts.GREEN,
    "attributes": charts.VIOLET,
    "time": charts.RED,
    "confidence": charts.PINK,
}


def formula(plan: Settings) -> str:
    def term(name: str, latex: str) -> str:
        if getattr(plan, name):
            return rf"\textcolor{{{TERM_COLOURS[name]}}}{{{latex}}}"
        return rf"\textcolor{{{DIM}}}{{\cancel{{{latex}}}}}"

    weight = term("confidence", "c_{ui}")
    if plan.model == "ridge-svd":
        lines = [
            r"\text{interest}_{ui} &= q_i \cdot \textstyle\sum_{j \in N(u)} "
            + term("confidence", "w_{uj}")
            + r"\, k_j V_j",
            r"q_i &\propto \frac{s^2}{s^2 + \lambda}\, V_i \qquad \text{where touches} \approx U S V^\top",
        ]
    elif plan.model == "ials":
        lines = [
            r"\text{interest}_{ui} &= q_i \cdot p_u",
            rf"\text{{loss}} &= \textstyle\sum_{{\text{{touched}}}} {weight} (1 - q_i \cdot p_u)^2"
            r" + \alpha_0 \sum_{\text{all}} (q_i \cdot p_u)^2 + \text{penalty}",
        ]
    elif plan.model == "filled-svd":
        lines = [
            r"\hat r_{ui} &= \bar r_i + q_i \cdot p_u",
            r"P Q^\top &= \text{truncated SVD of } (r_{ui} - \bar r_i)",
        ]
    else:
        biases = term("biases", r"\mu + b_u + b_i") + " + " + term("time", "b_u(t) + b_i(t)")
        taste = [
            "p_u" if plan.model == "bayes" else "p_u + " + term("time", r"\alpha_u \operatorname{dev}_u(t)"),
            term("implicit", r"|N(u)|^{-\frac12} \textstyle\sum_{j \in N(u)} x_j"),
            term("attributes", r"\textstyle\sum_{a \in A(u)} y_a"),
        ]
        lines = [
            rf"\hat r_{{ui}} &= {biases} + q_i \cdot \big({' + '.join(taste)}\big)",
            rf"\text{{loss}} &= \textstyle\sum {weight}\, (r_{{ui}} - \hat r_{{ui}})^2 + \text{{penalty}}",
        ]
    return r"\begin{aligned}" + r" \\[4pt] ".join(lines) + r"\end{aligned}"
