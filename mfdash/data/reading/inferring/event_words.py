"""What each word in a column of events counts for: as the caller says, or as it did before, or by the word list."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from mfdash.data.events import EventWord
from mfdash.data.question import Question
from mfdash.data.reading.vocabulary.events import EFFECTS, event_word
from mfdash.errors import InputError

_MOST_WORDS, _COMMON_SHARE = 100, 0.02
_ANSWERS = {
    "it shows interest, as a view does": "interest",
    "it is a purchase": "purchase",
    "it is a dislike": "rejection",
    "it says nothing": "none",
}


def weigh(
    counts: pd.Series, said: Mapping[str, float | str], before: Sequence[EventWord] | None = None
) -> tuple[list[EventWord], list[str]]:
    """`counts` has the rows of each spelling. Returns all the words in order, and those that nobody explained.

    An unknown word is asked about if it is common. Where earlier rows have settled the words (`before`), there is
    nobody to ask, and it counts for nothing.
    """
    spellings = {str(word).lower(): str(word) for word in sorted(counts.index, reverse=True) if word}
    shares = counts.groupby(counts.index.str.lower()).sum() / counts.sum()
    if len(spellings) > _MOST_WORDS:
        raise InputError(
            f"There are {len(spellings):,} different words: too many for kinds of event. Pass event=False."
        )
    found, unknown = {word.name: word for word in before or ()}, []
    said = {str(word).strip().lower(): weight for word, weight in said.items()}
    for name in sorted(said.keys() - spellings.keys() - found.keys()):
        raise InputError(f"event_weights names {name!r}, but the events are: {', '.join(sorted(spellings))}.")
    new = spellings.keys() - found.keys()
    for name in sorted(new, key=lambda name: (-shares[name], name)):
        if usual := event_word(spellings[name]):
            found[name] = replace(usual, name=name)
            continue
        found[name] = EventWord(name, 1.0, "interest") if before is None else EventWord(name, 0.0, "none")
        if name in said:
            continue
        if before is None and shares[name] >= _COMMON_SHARE and len(spellings) > 1:
            question = f"What does the event {name!r} mean? It is in {shares[name]:.0%} of the rows."
            raise Question(question, "event_weights", {label: said | {name: one} for label, one in _ANSWERS.items()})
        unknown.append(name)
    found |= {name: _as_said(found[name], weight) for name, weight in said.items()}
    # A return must weigh what a purchase does, or it would cancel more or less than was returned.
    if bought := [name for name, word in found.items() if word.effect == "purchase"]:
        weight = found[max(bought, key=lambda name: shares.get(name, 0))].weight
        for name, word in found.items():
            if word.effect == "return" and isinstance(said.get(name, ""), str) and (name in new or before is None):
                found[name] = replace(word, weight=-weight)
    return [found[name] for name in sorted(found)], unknown


def _as_said(word: EventWord, said: float | str) -> EventWord:
    if isinstance(said, str):
        return word if said == word.effect else EventWord(word.name, EFFECTS[said], said)  # type: ignore[arg-type]
    if said == 0:
        return EventWord(word.name, 0.0, "rejection" if word.effect == "rejection" else "none")
    return EventWord(
        word.name, float(said), "return" if said < 0 else "purchase" if word.effect == "purchase" else "interest"
    )
