"""A workspace: one folder of data sets and runs. docs/format.md describes the files."""

import re
import secrets
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from mfdash import storage
from mfdash.data.dataset import Dataset
from mfdash.data.report import Report
from mfdash.errors import InputError
from mfdash.evaluation.method import name_of
from mfdash.evaluation.run import Run
from mfdash.models.model import Model
from mfdash.workspace import entered, uploads
from mfdash.workspace.cards import Card, Choice
from mfdash.workspace.memo import Memo
from mfdash.workspace.private import without_users
from mfdash.workspace.summaries import describe_data, describe_run
from mfdash.workspace.unsaved import Unsaved, UnsavedError

Record = TypeVar("Record")

LONGEST_NAME = 120
WEIGHTS = ("scorer", "fallback", "predictor", "shortlists")
_BODY = re.compile(r"([0-9a-f]{24}(-[0-9a-f]{8})?)\.mfdash")


@dataclass(frozen=True)
class LinkedRun:
    """One run of another workspace, with its data set, which this one may read: the demo, or a shared run."""

    owner: "Workspace"
    run: str
    shows_users: bool

    def covers(self, id: str) -> bool:
        return id in (self.run, self.run.partition("-")[0])


class Workspace:
    """Safe to use from several threads. Without a folder it is read-only, and holds nothing but its link."""

    def __init__(self, folder: Path | None, quota: float = float("inf"), linked: LinkedRun | None = None) -> None:
        self.folder = folder
        self.quota = quota
        self.linked = linked
        self._writing = threading.RLock()
        self._choice: Choice | None = None
        self._small = Memo(1024)
        self._data = Memo(1)
        self._runs = Memo(2)
        self._derived = Memo(4)
        if folder:
            storage.sweep(folder)

    def cards(self) -> list[Card]:
        """Every data set and run, the newest first."""
        ids = [match[1] for file in self._files() if (match := _BODY.fullmatch(file.name))]
        cards = [self._card(id) for id in ids]
        if self.linked:
            cards += [card for card in self.linked.owner.cards() if self.linked.covers(card.id) and card.id not in ids]
        return sorted(cards, key=lambda card: (self.owns(card.id), card.created), reverse=True)

    def owns(self, id: str) -> bool:
        return self.folder is not None and self._path(id).exists()

    def shows_users(self, data_id: str) -> bool:
        """False for a linked data set whose users' ids and histories are private."""
        return self.linked is None or self.linked.shows_users or self._owner(data_id) is None

    def used(self) -> int:
        """Bytes on disk."""
        with self._writing:
            kept = uploads.kept_in(self.folder) if self.folder else []
            return sum(file.stat().st_size for file in self._files() + kept)

    def require_room(self, size: int) -> None:
        if self.used() + size > self.quota:
            raise InputError(
                f"This would take your workspace past this server's limit of {self.quota / 1e6:,g} MB. "
                "Delete something on the Workspace page first."
            )

    def chosen(self) -> tuple[Card | None, Card | None]:
        """The current data set and run. Where none was chosen, or it is gone, the newest."""
        if self._choice is None:
            self._choice = self._read("chosen", Choice) or Choice()
        cards = self.cards()
        data = _pick([card for card in cards if not card.is_run], self._choice.data)
        runs = [card for card in cards if card.is_run and data and card.data_id == data.id]
        return data, _pick(runs, self._choice.run)

    def choose(self, id: str) -> None:
        """Make a data set current, or a run and its data set."""
        choice = Choice(id.partition("-")[0], id if "-" in id else None)
        if self._choice and self._choice.data != choice.data:
            self.release()
        with self._writing, suppress(InputError):  # a full disk must not stop anyone from looking around
            self._choice = choice
            self._write(choice, "chosen", counted=False)

    def data(self, id: str) -> Dataset:
        if owner := self._owner(id):
            return owner.data(id) if self.shows_users(id) else self._private_run().model.data
        name = self._card(id).name
        return self._data.get((id, name), lambda: self._load_data(id, name))

    def run(self, id: str) -> Run:
        if owner := self._owner(id):
            return owner.run(id) if self.shows_users(id.partition("-")[0]) else self._private_run()
        data_id = id.partition("-")[0]
        key = id, self._card(data_id).name  # a run carries that name, which another workspace object may change
        return self._runs.get(key, lambda: self._load(id, Run, check=_check_run, elsewhere=self.data(data_id)))

    def outline(self, id: str) -> Run:
        """A run without its model's weights: all that comparing needs, at a fraction of the memory."""
        data_id = id.partition("-")[0]
        if owner := self._owner(id):
            return owner.outline(id) if self.shows_users(data_id) else self._private_run()
        outlines = self.derived(data_id, "outlines", lambda: Memo(256))
        return outlines.get(id, lambda: self._load(id, Run, elsewhere=self.data(data_id), skip=WEIGHTS))

    def derived(self, id: str, key: Hashable, make: Callable[[], Record]) -> Record:
        """Something worked out from a data set or run, kept in memory while that one is in use."""
        return self._derived.get(id, lambda: Memo(48)).get(key, make)

    @contextmanager
    def adding(self, data_id: str) -> Iterator[None]:
        """Around saving a data set with what belongs to it. If a part is refused, a new data set does not stay."""
        with self._writing:
            is_new, choice = not self.owns(data_id), self._choice
            try:
                yield
            except InputError:
                if is_new:
                    self._remove(f"{data_id}.")
                    if choice and choice.data:
                        self.choose(choice.run or choice.data)
                raise

    def add_data(self, data: Dataset) -> Card:
        """Keep a data set. The same rows again are the same data set, with its runs."""
        with self._writing:
            if self.owns(data.digest):
                self._write(data, data.digest, counted=False)  # in case the saved copy is damaged
            else:
                self._add_data(data)
            card = self._card(data.digest)
            self.choose(card.id)
            if card.name == data.name:
                self._data.get((card.id, card.name), lambda: data)
            return card

    def add_run(
        self,
        run: Run,
        name: str | None = None,
        under: Dataset | None = None,
        choose: bool = True,
        token: str | None = None,
        records: dict[str, object] | None = None,
    ) -> Card:
        """Keep a run. One that learned from an edited copy of a data set can be listed `under` the original.

        It starts with these `records` attached or, by default, with what was entered for the run before it.
        """
        data = run.model.data if under is None else under
        if records is None:
            with self._writing:
                records = {} if run.model.rules else entered.copied(self, entered.last_run(self, data), data)
        save = partial(self._add_run, run, name, data, choose, token or secrets.token_hex(4), records)
        try:
            return save()
        except InputError as cause:
            raise UnsavedError(str(cause), Unsaved(run.model, save)) from None

    def add_model(self, saved: Model | Run, name: str, token: str | None = None, after: str | None = None) -> Card:
        """Keep what was trained elsewhere, and make it current. A bare model becomes a run that has no curves.

        One that was made from a run here comes `after` it, and takes over what was entered for that one.
        """
        run = saved if isinstance(saved, Run) else Run.of_saved(saved)
        records = entered.of_rules(run.model.rules) if run.model.rules else {}
        card = self.add_run(run, name, token=token, records=records | entered.copied(self, after, run.model.data))
        self.choose(card.id)
        return card

    def attach(self, id: str, label: str, record: Any, counted: bool = True) -> None:
        """Keep any dataclass beside a data set or run, until that one is deleted."""
        self._write(record, f"{id}.{label}", counted=counted)

    def keep_uploads(self, id: str, draft: uploads.Draft, contents: list[bytes]) -> None:
        """Attach a draft, with those of its files that are new. If they don't fit, none of them stays."""
        with self._writing:
            folder = self._path(id).parent
            self.attach(id, uploads.DRAFT, draft, counted=False)
            uploads.sweep(folder)
            paths = {self.upload_path(uploads.digest_of(content)): content for content in contents}
            new = {path: content for path, content in paths.items() if not path.exists()}
            if new:
                self.require_room(sum(map(len, new.values())))
            for path, content in new.items():
                with storage.replacing(path) as file:
                    file.write(content)

    def upload_path(self, digest: str) -> Path:
        return uploads.path_of(self._path(digest).parent, digest)

    def attached(self, id: str, label: str, kind: type[Record]) -> Record | None:
        """Where users are private, a linked run shares only the records whose class says `is_public`."""
        own, owner = self._read(f"{id}.{label}", kind), self._owner(id)
        may_see = getattr(kind, "is_public", False) or self.shows_users(id.partition("-")[0])
        return owner.attached(id, label, kind) if own is None and owner and may_see else own

    def rename(self, id: str, name: str) -> None:
        if not (name := " ".join(name.split())[:LONGEST_NAME]):
            raise InputError("A name can't be empty.")
        with self._writing:
            if self.owns(id):
                self._write(replace(self._card(id), name=name), f"{id}.card", counted=False)

    def delete(self, id: str) -> None:
        """Remove a run, or a data set and all its runs. Runs go first, so that none outlives its data."""
        self._remove(f"{id}.", f"{id}-")

    def _remove(self, *prefixes: str) -> None:
        with self._writing:
            doomed = [file for file in self._files() if file.name.startswith(prefixes)]
            for file in sorted(doomed, key=lambda file: ("-" not in file.name[:25], not _BODY.fullmatch(file.name))):
                file.unlink(missing_ok=True)
            if self.folder:
                uploads.sweep(self.folder)
        self.release()

    def release(self) -> None:
        """Free all memory. Everything is read again when it is next asked for."""
        for memo in (self._small, self._data, self._runs, self._derived):
            memo.clear()

    def _files(self) -> list[Path]:
        return list(self.folder.glob("*.mfdash")) if self.folder else []

    def _path(self, name: str) -> Path:
        if self.folder is None:
            raise InputError("This link is read-only.")
        return self.folder / f"{name}.mfdash"

    def _owner(self, id: str) -> "Workspace | None":
        return self.linked.owner if self.linked and self.linked.covers(id) and not self.owns(id) else None

    def _private_run(self) -> Run:
        """The linked run without its users. Its owner keeps it, once for all visitors."""
        assert self.linked is not None
        owner, id = self.linked.owner, self.linked.run
        run = owner.run(id)
        return owner.derived(id, ("without users", run.model.data.name), lambda: without_users(run))

    def _card(self, id: str) -> Card:
        card = self._read(f"{id}.card", Card)
        return card if card and card.id == id else Card(id, f"Recovered {id[-6:]}", "Its name was lost", created=0.0)

    def _read(self, name: str, kind: type[Record]) -> Record | None:
        """A small record, or None if it is missing or damaged."""
        try:
            path = self._path(name)
            stat = path.stat()
            latest = self._small.get(name, lambda: Memo(1))  # its older versions are let go
            return latest.get((stat.st_ino, stat.st_mtime_ns), lambda: storage.load(path, kind))
        except (InputError, OSError):
            return None

    def _load(self, id: str, kind: type[Record], **options: Any) -> Record:
        return storage.load(self._path(id), kind, f"The saved copy of “{self._card(id).name}”", **options)

    def _load_data(self, id: str, name: str) -> Dataset:
        """Format 1 did not say whether it had merged any repeats, but the report of its reading did."""
        data = self._load(id, Dataset, check=Dataset.check)
        report = self.attached(id, "report", Report) if data.merged else None
        return replace(data, name=name, merged=data.merged and (report is None or report.rows_merged > 0))

    def _write(self, record: Any, name: str, elsewhere: Any = None, counted: bool = True) -> int:
        path = self._path(name)
        with self._writing, storage.replacing(path, make_folder=True) as file:
            storage.write(record, file, elsewhere)
            if counted:
                self.require_room(file.tell() - (path.stat().st_size if path.exists() else 0))
            return file.tell()

    def _add(self, record: Any, card: Card, elsewhere: Any = None) -> Card:
        card = replace(card, size=self._write(record, card.id, elsewhere))
        self._write(card, f"{card.id}.card", counted=False)
        return card

    def _add_run(
        self, run: Run, name: str | None, data: Dataset, choose: bool, token: str, records: dict[str, object]
    ) -> Card:
        with self.adding(data.digest):
            model = run.model.settings.model
            if not self.owns(data.digest):
                self._add_data(data)
            id = f"{data.digest}-{token}"
            card = Card(id, self._unused(name or name_of(run), data.digest), describe_run(run), model)
            try:
                for label, record in records.items():
                    self.attach(id, label, record)
                card = self._add(run, card, elsewhere=run.model.data if run.model.data.digest == data.digest else None)
            except InputError:
                self._remove(f"{id}.")
                raise
            if choose and (current := self.chosen()[0]) and current.id == data.digest:
                self._runs.get((id, run.model.data.name), lambda: run)
                self.choose(id)
            return card

    def _add_data(self, data: Dataset) -> None:
        self._add(data, Card(data.digest, self._unused(data.name, None), describe_data(data)))

    def _unused(self, name: str, data_id: str | None) -> str:
        """The name, numbered if another data set, or another run of this data set, has it."""
        peers = [card for card in self.cards() if (card.data_id if card.is_run else None) == data_id]
        taken = {card.name for card in peers if card.is_run or self.owns(card.id)}
        name = name[:LONGEST_NAME]
        return next(one for one in (name, *(f"{name} ({n + 2})" for n in range(len(taken)))) if one not in taken)


def _check_run(run: Run) -> None:
    run.model.check()


def _pick(cards: list[Card], id: str | None) -> Card | None:
    return next((card for card in cards if card.id == id), cards[0] if cards else None)
