"""What `read` raises where a file can be read in more than one way."""

from typing import Any

from mfdash.errors import InputError


class Question(InputError):
    """One plain question. `choices` maps each answer, in words, to the value of `argument` that gives it."""

    def __init__(self, question: str, argument: str, choices: dict[str, Any]) -> None:
        super().__init__(question, argument, choices)
        self.question, self.argument, self.choices = question, argument, choices
        self.examples: dict[str, Any] = {}  # for each answer, a DataFrame of the first rows as it would read them

    def __str__(self) -> str:
        answers = ", or ".join(f"{self.argument}={value!r} ({label})" for label, value in self.choices.items())
        return f"{self.question} Pass {answers}."
