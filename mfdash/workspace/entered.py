"""What a user entered for a run's lists. It is kept beside the run, and each new run starts with a copy."""

import json
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.models.rules import Rules, Sent
from mfdash.workspace.uploads import DRAFT, Draft

if TYPE_CHECKING:
    from mfdash.workspace.store import Workspace

# These drafts hold ratings or counts, and edits of a history, which mean nothing in another data set.
_OF_ONE_DATA_SET = ("what-if-", "newcomer-value-")


@dataclass(frozen=True, eq=False)
class SavedRules:
    is_public = True

    rules: Rules  # without what was sent, which names users


@dataclass(frozen=True, eq=False)
class SavedSent:
    sent: Sent | None


@dataclass(frozen=True)
class Drafts:
    """The values of the Recommend page's widgets."""

    values: str = "{}"  # JSON

    def for_other_data(self) -> "Drafts":
        values = json.loads(self.values).items()
        return Drafts(json.dumps({name: value for name, value in values if not name.startswith(_OF_ONE_DATA_SET)}))


@dataclass(frozen=True, eq=False)
class Recipients:
    """The users of a file."""

    name: str = ""
    ids: pd.Index | None = None


@dataclass(frozen=True, eq=False)
class SentMail:
    """The mailing whose effect is to be measured."""

    name: str
    users: pd.Index
    groups: pd.Index


KINDS: dict[str, type] = {
    "rules": SavedRules,
    "sent": SavedSent,
    "drafts": Drafts,
    "recipients": Recipients,
    "mail": SentMail,
}


def of_rules(rules: Rules) -> dict[str, object]:
    """The records, by label, that hold these rules."""
    return {"rules": SavedRules(replace(rules, sent=None)), "sent": SavedSent(rules.sent)}


def copied(workspace: "Workspace", run: str | None, data: Dataset) -> dict[str, object]:
    """A run's records, by label, as far as they suit a new run on this data."""
    if run is None:
        return {}
    found: dict[str, object] = {label: workspace.attached(run, label, kind) for label, kind in KINDS.items()}
    if isinstance(drafts := found["drafts"], Drafts) and not run.startswith(data.digest):
        found["drafts"] = drafts.for_other_data()
    return {label: record for label, record in found.items() if record is not None}


def last_run(workspace: "Workspace", data: Dataset) -> str | None:
    """The current run of a data set; or else the one last worked on, of it or of those that it was made from."""
    data_id, tried = data.digest, set[str]()
    if (current := workspace.chosen()[1]) and current.data_id == data_id:
        return current.id
    while workspace.folder and data_id and data_id not in tried:
        tried.add(data_id)
        if files := [file for label in KINDS for file in workspace.folder.glob(f"{data_id}-*.{label}.mfdash")]:
            return max(files, key=lambda file: file.stat().st_mtime_ns).name.partition(".")[0]
        data_id = (workspace.attached(data_id, DRAFT, Draft) or Draft()).previous
    return None
