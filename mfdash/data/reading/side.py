"""Titles, genres and user attributes: from a side file, or from columns of the main one."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.data.ids import among, as_text, spelled_like
from mfdash.data.reading.applying.rows import Rows
from mfdash.data.reading.catalogue import is_shopify_catalogue, variants
from mfdash.data.reading.inferring import contents
from mfdash.data.reading.known import MOVIELENS_GENRES
from mfdash.data.reading.table import Table, distinct, matching, stripped
from mfdash.data.reading.vocabulary.names import fits, rank, ranked
from mfdash.data.reading.vocabulary.spelling import words
from mfdash.data.report import Report
from mfdash.data.schema import Schema, named
from mfdash.data.tagging import describe
from mfdash.data.tags import Tags
from mfdash.errors import InputError

_LEAST_MATCH = 0.1
_ID_CANDIDATES, _MOST_COLUMNS = 12, 300


@dataclass(frozen=True, eq=False)
class SideFacts:
    """A row of facts for each id. An id may come more than once."""

    ids: pd.Index
    titles: pd.Series | None = None
    facts: pd.DataFrame = field(default_factory=pd.DataFrame)
    file: str = "the main file"


def read_side(table: Table, role: str, known: pd.Index, report: Report) -> SideFacts:
    """`known` holds the main file's ids for the role, "user" or "item"."""
    if role == "item" and is_shopify_catalogue(table):
        table = variants(table, known)
    key, ids = _find_key(table, role, known, report.roles.get(role, ""))
    real = np.asarray((ids != "") & (ids != table.written(key)))
    names = [name for name in table.names[:_MOST_COLUMNS] if name != key and (table.written(name) or not table.header)]
    title = _find_title(table, names) if role == "item" else None
    labels = {name: name for name in names if name != title} | (
        {} if table.header else _guess_names(table, role, title)
    )
    facts = {labels[name]: stripped(table[name])[real] for name in names if name != title}
    for name in [name for name in facts if name.endswith(":token_seq")]:  # RecBole's lists
        facts[name] = facts[name].str.replace(r",? +", "|", regex=True)
    matched, extra = np.count_nonzero(among(known, ids)), len(ids[real].unique().difference(known))
    _refuse_other_side(table, key, role, report.roles.get(role, ""))
    if matched < _LEAST_MATCH * len(known) and matched < extra:
        raise InputError(
            f"{table.name} hardly matches: only {matched:,} of its {matched + extra:,} ids are among the "
            f"{len(known):,} {role}s of the main file. Check that it is the file of {role}s."
        )
    report.notes.append(
        f"{table.name} describes {matched:,} of the {len(known):,} {role}s, matched by {key!r}"
        + (f", with titles from {title!r}" if title else "")
        + (f", and {extra:,} more that have no rows." if extra else ".")
    )
    report.notes += table.notes
    report.warnings += table.warnings
    report.side_findings += table.findings
    return SideFacts(ids[real], stripped(table[title])[real] if title else None, pd.DataFrame(facts), table.name)


def _refuse_other_side(table: Table, key: str, role: str, main_name: str) -> None:
    """Users and items that are both numbered from 1 match by chance."""
    other = "item" if role == "user" else "user"
    if table.written(key) and (fits(key, role) or words(key) == words(main_name)):
        return
    if role == "user":
        years = (table.sample(name).str.contains(r"\(\d{4}\)$").mean() > 0.5 for name in table.names[:_ID_CANDIDATES])
        is_other = any(years) or (
            any(rank(name, "title") == 0 or "genre" in words(name) for name in table.names)
            and not ranked(table.names, "attribute")
        )
    else:
        is_other = {"age", "gender"} <= {
            *map(words, table.names),
            *(() if table.header else _guess_names(table, "user", None).values()),
        }
        is_other = is_other and not ranked(table.names, "title")
    if is_other or (rank(key, other) or 0) < 3 * fits(key, other):
        raise InputError(f"{table.name} describes {other}s, not {role}s. Give it as {other}s=.")


def _find_key(table: Table, role: str, known: pd.Index, main_name: str) -> tuple[str, pd.Index]:
    """The column that holds most of the main file's ids. Names can mislead: a file may have several kinds of id."""
    namesakes = [name for name in table.names if words(name) == words(main_name) and table.written(name)]
    rest = [name for name in table.names[:_ID_CANDIDATES] if _may_be_key(table, name)]
    rest.sort(key=lambda name: bool(table.header) and not table.written(name))  # pandas's index matches by chance
    names = list(dict.fromkeys(namesakes + ranked(table.names, role) + rest)) or table.names[:1]
    best, best_merit = None, 0.0
    for place, name in enumerate(names):
        ids = _with_zeros(known, spelled_like(known, as_text(stripped(table[name]))))
        is_index = bool(table.header) and not table.written(name)
        merit = among(known, ids).mean() * (1 if not place else 0.001 if is_index else 0.6)
        if merit > best_merit:
            best, best_merit = (name, ids), merit
        if best_merit >= 0.6:
            break
    if best is None:
        found = contents.filled(table, names[0])[:1].str[:40].to_list()
        raise InputError(
            f"No id in {table.name} matches any {role} of the main file: it has {found[0] if found else ''!r} where "
            f"the main file has {''.join(known[:1])[:40]!r}. Check that it is the file of {role}s."
        )
    return best


def _may_be_key(table: Table, name: str) -> bool:
    """An age or a year can equal an id by chance."""
    if name == table.names[0]:
        return True
    is_named_so = not table.written(name) or words(name).endswith(("id", "code", "key")) or fits(name, "title")
    return is_named_so and table.sample(name).nunique() > 0.9 * len(table.sample(name))


def _with_zeros(known: pd.Index, ids: pd.Index) -> pd.Index:
    """Restore the leading zeros that a spreadsheet took from one of the two files."""
    lacking = known[~among(known, ids) & known.str.isdigit()]
    if lacking.empty:
        return ids
    spellings = pd.Series(lacking, lacking.str.lstrip("0"))
    spellings = spellings[~spellings.index.duplicated(keep=False)]
    restored = pd.Index(spellings.reindex(ids.str.lstrip("0")).array)
    return ids.where(among(ids, known) | restored.isna() | (ids == ""), restored)


def _find_title(table: Table, names: list[str]) -> str | None:
    for name in ranked(names, "title"):
        text = contents.filled(table, name)
        is_varied = text.nunique() > 0.5 * len(text) or (rank(name, "title") == 0 and text.nunique() > 0.05 * len(text))
        if (contents.numbers(table, name) is None or words(name) == "title") and is_varied:
            return name
    for name in names[:_ID_CANDIDATES]:
        text = contents.filled(table, name)
        is_text = len(text) and matching(text, r"\pL").mean() > 0.5 and text.str.match("http").mean() < 0.5
        if is_text and text.nunique() > 0.6 * len(text) and text.str.contains("|", regex=False).mean() < 0.2:
            return None if fits(name, "genres", "figure", "id") or rank(name, "item") == 4 else name
    return None


def _guess_names(table: Table, role: str, title: str | None) -> dict[str, str]:
    """Names for the columns of a file without a header."""
    names = [name for name in table.names[1:_MOST_COLUMNS] if name != title]
    flags = [name for name in names if table.sample(name).isin(["0", "1", ""]).all()]
    if role == "item" and len(flags) == 19 and table.cells.num_columns == 24:
        return dict(zip(flags, MOVIELENS_GENRES.split(), strict=True))
    guessed: dict[str, str] = {}
    for name in (name for name in names if name not in flags):
        text, numbers = contents.filled(table, name), contents.numbers(table, name)
        if role == "item":
            is_words = numbers is None and text.str.contains(r"\d|http").mean() < 0.2
            guess = "genres" if is_words and (text.nunique() < 200 or text.str.contains("[|]").any()) else None
        elif text.str.lower().isin(["m", "f", "male", "female"]).mean() > 0.9:
            guess = "gender"
        elif text.str.fullmatch(r"\d{5}(-\d+)?").mean() > 0.8:
            guess = "zip"
        else:
            guess = "age" if numbers is not None and 16 <= np.median(numbers) <= 70 and numbers.max() < 125 else None
        if guess and guess not in guessed.values():
            guessed[name] = guess
    return guessed


def inline_side(rows: Rows, role: str, schema: Schema) -> SideFacts | None:
    """What the main file's own columns say of its users or items."""
    table, ids, places = rows.tables[0], getattr(rows, f"{role}s"), getattr(rows.log, role)
    names = [name for name, described in schema.facts.items() if described == role]
    title = schema.roles.get("title") if role == "item" else None
    if not names and not title:
        return None

    def commonest(name: str) -> pd.Series:
        codes, text = distinct(table[name])
        own = (rows.origin < len(table)) & (places >= 0)
        found = pd.Series(places[own].astype(np.int64) * len(text) + codes[rows.origin[own]]).value_counts(sort=False)
        owner, code = np.divmod(found.index.to_numpy(), len(text))
        votes = pd.DataFrame({"owner": owner, "text": text.array.take(code), "rows": found.to_numpy()})
        votes = votes[votes["text"] != ""].sort_values(["rows", "text"]).drop_duplicates("owner", keep="last")
        return votes.set_index("owner")["text"].reindex(range(len(ids)), fill_value="")

    def latest(name: str) -> pd.Series:
        codes, text = distinct(table[name])
        own = np.flatnonzero((rows.origin < len(table)) & (places >= 0))
        own = own[(text != "").to_numpy()[codes[rows.origin[own]]]]
        own = own if rows.log.time is None else own[np.argsort(rows.log.time[own], kind="stable")]
        said = pd.Series(text.array.take(codes[rows.origin[own]]), places[own])
        return said[~said.index.duplicated(keep="last")].reindex(range(len(ids)), fill_value="")

    facts = pd.DataFrame({name: (latest if fits(name, "consent") else commonest)(name) for name in names})
    return SideFacts(ids, commonest(title) if title else None, facts)


def titles_of(items: pd.Index, sides: list[SideFacts]) -> pd.Index | None:
    """The first title that any side gives each item; failing that, its id."""
    given = [pd.Series(side.titles.array, side.ids) for side in sides if side.titles is not None]
    if not given:
        return None
    titles = pd.concat(given)
    titles = titles[titles != ""]
    found = pd.Index(titles[~titles.index.duplicated()].reindex(items).array)
    return found.where(found.notna(), items)


def tags_of(ids: pd.Index, role: str, sides: list[SideFacts], report: Report) -> Tags:
    """From the first side that gives any. Every other column is named as left out."""
    found = Tags()
    for side in (side for side in sides if not side.facts.empty):
        owners, used = ids.get_indexer(side.ids), list[str]()
        if not len(found):
            found, used = describe(side.facts[owners >= 0], owners[owners >= 0])
        if used:
            report.notes.append(
                f"{len(found):,} {'genres' if role == 'item' else 'user attributes'} from: {named(used)}."
            )
        if unused := [name for name in side.facts if name not in used]:
            report.notes.append(f"Columns of {side.file} that are left out: {named(unused)}.")
    return found


def described(data: Dataset, role: str, side: SideFacts, report: Report) -> Dataset:
    """A data set that is read already, with the titles and tags of a side file in place of its own."""
    old = getattr(data, f"{role}s")
    ids = old.append(side.ids).unique()
    changes = {f"{role}s": ids, f"listed_{role}s": among(ids, side.ids)}
    changes[f"{role}_tags"] = tags_of(ids, role, [side], report) or getattr(data, f"{role}_tags")
    if role == "item":
        changes["titles"] = titles_of(
            ids, [side, SideFacts(old, None if data.titles is None else pd.Series(data.titles))]
        )
    return replace(data, **changes)
