"""The durable store, on SQLite or PostgreSQL.

Every change takes its number from one counter, whose row stays locked until the commit. Changes are therefore committed
in the order of their numbers, and any process can follow the others by asking for what came after the last it saw.
"""

import hashlib
import os
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from mfdash.data.source import is_address, without_password
from mfdash.errors import InputError

CHANGES_A_PAGE = 50_000
ITEM_FIELDS = ("hidden", "categories", "labels", "title")

_TABLES = sa.MetaData()
_COUNTER = sa.Table(
    "mfdash_store",
    _TABLES,
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("last", sa.BigInteger, nullable=False),
)
_FEEDBACK = sa.Table(
    "mfdash_feedback",
    _TABLES,
    sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False),
    *(sa.Column(name, sa.Text, nullable=False) for name in ("type", "user_id", "item_id")),
    sa.Column("time", sa.BigInteger, nullable=False),
    sa.Column("value", sa.Double, nullable=False),
    sa.Column("shown", sa.Boolean, nullable=False),
    sa.Column("comment", sa.Text),
    sa.UniqueConstraint("user_id", "item_id", "type", "time"),
)
_ITEMS = sa.Table(
    "mfdash_items",
    _TABLES,
    sa.Column("number", sa.BigInteger, nullable=False, index=True),
    sa.Column("item_id", sa.Text, primary_key=True),
    sa.Column("hidden", sa.Boolean),
    *(sa.Column(name, sa.JSON(none_as_null=True)) for name in ("categories", "labels")),
    sa.Column("title", sa.Text),
)
_DELETED = sa.Table(
    "mfdash_deleted_users",
    _TABLES,
    sa.Column("number", sa.BigInteger, nullable=False, index=True),
    sa.Column("digest", sa.LargeBinary, primary_key=True),
    sa.Column("time", sa.BigInteger, nullable=False),
)


class StoreError(InputError):
    """The store can't be read or written just now."""


class StoredEvent(NamedTuple):
    type: str
    user_id: str
    item_id: str
    time: int  # microseconds since 1970
    value: float = 0.0
    shown: bool = False  # written back from a list
    comment: str | None = None
    slack: int = 0  # one that is otherwise the same, and up to so many microseconds earlier, is this event


class StoredItem(NamedTuple):
    """None leaves a field as the model has it."""

    item_id: str
    hidden: bool | None = None
    categories: list[str] | None = None
    labels: Any = None
    title: str | None = None


class Write(NamedTuple):
    """All or nothing. Unless it `overwrites`, an event that is there stays, and so do the fields that an item omits."""

    events: Sequence[StoredEvent] = ()
    items: Sequence[StoredItem] = ()
    deleted_user: str | None = None
    overwrites: bool = False

    @property
    def size(self) -> int:
        return len(self.events) + len(self.items) + (self.deleted_user is not None)


class Changes(NamedTuple):
    """A deletion removes the user's events, so those that are here came after any deletion that is."""

    store: str
    last: int  # the number that these reach to
    deleted: Sequence[tuple[bytes, int]] = ()  # each user's digest, and the second of their deletion
    items: Sequence[StoredItem] = ()
    events: Sequence[StoredEvent] = ()


def digest(user: str) -> bytes:
    """All that is kept of a deleted user: enough to know their id if it turns up again."""
    return hashlib.blake2b(user.encode(), digest_size=16).digest()


def default_address(model: Path) -> str:
    return f"{model}.sqlite"


class Store:
    def __init__(self, address: str) -> None:
        """`address` is a database's, or the path of an SQLite file."""
        self.name = without_password(address)
        self._engine = _engine(address)
        self.is_shared = self._engine.dialect.name != "sqlite"
        insert: Any = postgresql.insert if self.is_shared else sqlite.insert
        events, items, deleted = insert(_FEEDBACK).values(_AS_GIVEN), insert(_ITEMS), insert(_DELETED)
        key = ["user_id", "item_id", "type", "time"]
        patched = {name: sa.func.coalesce(items.excluded[name], _ITEMS.c[name]) for name in ("number", *ITEM_FIELDS)}
        self._insert_events = {False: events.on_conflict_do_nothing(), True: _overwriting(events, key)}
        self._insert_items = {
            False: items.on_conflict_do_update(index_elements=["item_id"], set_=patched),
            True: _overwriting(items, ["item_id"]),
        }
        self._insert_deleted = _overwriting(deleted, ["digest"])
        first = insert(_COUNTER).values(version=1, id=uuid.uuid4().hex, last=0).on_conflict_do_nothing()
        with suppress(StoreError), self._transaction() as connection:  # another process may be at the same step
            _TABLES.create_all(connection)
        with self._transaction() as connection:
            _TABLES.create_all(connection)
            connection.execute(first)
        self.id = self.exchange([], None).store

    def exchange(self, writes: Sequence[Write], after: int | None) -> Changes:
        """Returns once the writes are on disk, with them and all else that came after the change of this number."""
        with self._transaction() as connection:
            count = sum(write.size for write in writes)
            store, last = connection.execute(_RESERVE if count else _LAST, {"count": count} if count else {}).one()
            numbers = iter(range(last - count + 1, last + 1))
            for write in writes:
                self._write(connection, write, numbers)
            changes = _between(connection, store, last if after is None else min(after, last - count), last)
        if not self.is_shared and any(write.deleted_user for write in writes):
            with self._transaction() as connection:  # the write-ahead log still holds their rows
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        return changes

    def replay(self, after: int = 0) -> Iterator[Changes]:
        """Every item, and then all that came after this number, a page at a time."""
        with self._transaction() as connection:
            store, last = connection.execute(_LAST).one()
            items = connection.execute(_ITEMS_BETWEEN, {"after": 0, "last": after})
            yield Changes(store, min(after, last), items=[StoredItem(*row) for row in items])
            for start in range(after, last, CHANGES_A_PAGE):
                yield _between(connection, store, start, min(start + CHANGES_A_PAGE, last))

    def close(self) -> None:
        self._engine.dispose()

    def _write(self, connection: sa.Connection, write: Write, numbers: Iterator[int]) -> None:
        for rows, insert in ((write.events, self._insert_events), (write.items, self._insert_items)):
            if rows:
                connection.execute(
                    insert[write.overwrites], [{"number": next(numbers), **row._asdict()} for row in rows]
                )
        if (user := write.deleted_user) is not None:
            connection.execute(_FEEDBACK.delete().where(_FEEDBACK.c.user_id == user))
            deletion = {"number": next(numbers), "digest": digest(user), "time": int(time.time())}
            connection.execute(self._insert_deleted, deletion)

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except sa.exc.SQLAlchemyError as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")
            raise StoreError(f"The store {self.name} can't be used: {cause}.") from None


def _rows_between(table: sa.Table, *columns: str) -> sa.Select:
    number = table.c.number
    span = (number > sa.bindparam("after")) & (number <= sa.bindparam("last"))
    return sa.select(*(table.c[name] for name in columns)).where(span).order_by(number)


def _as_given() -> dict[str, Any]:
    """An event's columns. A retry that came without a time takes that of the first try, and so meets it in the key."""
    given = {one.name: sa.bindparam(one.name, type_=one.type) for one in _FEEDBACK.c}
    earlier, slack = _FEEDBACK.alias().c, sa.bindparam("slack", type_=sa.BigInteger)
    same = (earlier[name] == given[name] for name in ("user_id", "item_id", "type", "shown"))
    tried = sa.select(sa.func.max(earlier.time)).where(
        *same, earlier.time.between(given["time"] - slack, given["time"])
    )
    return given | {"time": sa.func.coalesce(tried.scalar_subquery(), given["time"])}


_AS_GIVEN = _as_given()
_LAST = sa.select(_COUNTER.c.id, _COUNTER.c.last)
_RESERVE = _COUNTER.update().values(last=_COUNTER.c.last + sa.bindparam("count")).returning(*_LAST.selected_columns)
_EVENTS_BETWEEN = _rows_between(_FEEDBACK, *StoredEvent._fields[: StoredEvent._fields.index("comment")])
_ITEMS_BETWEEN = _rows_between(_ITEMS, *StoredItem._fields)
_DELETED_BETWEEN = _rows_between(_DELETED, "digest", "time")


def _between(connection: sa.Connection, store: str, after: int, last: int) -> Changes:
    if after >= last:
        return Changes(store, last)
    deleted, items, events = (
        connection.execute(query, {"after": after, "last": last}).all()
        for query in (_DELETED_BETWEEN, _ITEMS_BETWEEN, _EVENTS_BETWEEN)
    )
    return Changes(
        store,
        last,
        [(bytes(user), when) for user, when in deleted],
        [StoredItem(*row) for row in items],
        [StoredEvent(*row) for row in events],
    )


def _overwriting(insert: Any, key: list[str]) -> Any:
    others = {column.name: insert.excluded[column.name] for column in insert.table.c if column.name not in key}
    return insert.on_conflict_do_update(index_elements=key, set_=others)


def _engine(address: str) -> sa.Engine:
    try:
        url = sa.make_url(address) if is_address(address) else sa.URL.create("sqlite", database=address)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError("The store's address is malformed. Write postgresql://USER@HOST:PORT/DATABASE.") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        patience = {"connect_timeout": "5", "tcp_user_timeout": "10000"}
        url = url.set(drivername="postgresql+psycopg", query={**patience, **url.query})
        return sa.create_engine(url, hide_parameters=True)
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError(f"The store must be an SQLite file or a PostgreSQL database, not {without_password(address)}.")
    try:
        os.close(os.open(str(url.database), os.O_CREAT | os.O_EXCL, 0o600))  # it holds what people did
    except FileExistsError:
        pass
    except OSError as error:
        raise InputError(
            f"Could not make the store {url.database}: {error.strerror}. Name another with --store."
        ) from None
    engine = sa.create_engine(url, hide_parameters=True)

    @sa.event.listens_for(engine, "connect")
    def make_durable(connection: Any, _: Any) -> None:
        for setting in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {setting}")

    return engine
