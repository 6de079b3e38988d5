"""The bodies of Gorse's calls, and the limits on them."""

import time
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic.alias_generators import to_pascal

from mfdash.data.ids import WHOLE
from mfdash.errors import InputError

MOST_BYTES = 4 * 2**20
MOST_IN_A_BATCH = 10_000
MOST_IN_A_SESSION = 1_000
MOST_N, MOST_OFFSET = 1_000, 10_000
MOST_ID, MOST_TYPE, MOST_TEXT, MOST_CATEGORIES = 255, 64, 10_000, 100
MOST_VALUE = 1e9
CLOCK_SLACK = 300  # seconds by which a client's clock may run ahead
MICROSECONDS = 1_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Body = TypeVar("Body")


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character")
    return text


def _as_read(text: str) -> str:
    """As the reader takes an id: 7.0 is 7."""
    return WHOLE.sub(r"\1", _storable(text))


def _text(most: int, least: int = 0) -> Any:
    return StringConstraints(strip_whitespace=True, min_length=least, max_length=most)


def _blank_as_none(said: Any) -> Any:
    """Go's clients send the year 1 for a time that was left out."""
    return None if isinstance(said, str) and (not said or said.startswith("0001-01-01")) else said


Id = Annotated[str, _text(MOST_ID, 1), AfterValidator(_as_read)]
TypeName = Annotated[str, _text(MOST_TYPE, 1), AfterValidator(_storable)]
Comment = Annotated[str, _text(MOST_TEXT), AfterValidator(_storable)]
Moment = Annotated[datetime | None, BeforeValidator(_blank_as_none)]
Value = Annotated[float | None, Field(allow_inf_nan=False, ge=-MOST_VALUE, le=MOST_VALUE)]


class Message(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, said: Any) -> Any:
        """Gorse takes userId for UserId, and some of its clients count on that."""
        if not isinstance(said, dict):
            return said
        return {_SPELLINGS.get(name.lower(), name): value for name, value in said.items()}


class Feedback(Message):
    """Without a Timestamp it happened now. Value is a quantity or a rating."""

    feedback_type: TypeName
    user_id: Id
    item_id: Id
    timestamp: Moment = None
    value: Value = None
    comment: Comment | None = None

    def microseconds(self) -> int:
        """Since 1970. A time without a zone is in UTC."""
        if (said := self.timestamp) is None:
            return time.time_ns() // 1000
        since = (said if said.tzinfo else said.replace(tzinfo=UTC)) - _EPOCH
        if since.total_seconds() > time.time() + CLOCK_SLACK:
            hint = "" if said.tzinfo else " A time without a zone is read as UTC."
            raise InputError(f"The Timestamp {said.isoformat()} is in the future.{hint}")
        if since.days < 0:
            raise InputError(f"The Timestamp {said.isoformat()} is before 1970.")
        return since // timedelta(microseconds=1)


class SessionFeedback(Message):
    """An item in the basket. It is not stored."""

    item_id: Id
    feedback_type: Annotated[str, _text(MOST_TYPE)] | None = None
    user_id: Annotated[str, _text(MOST_ID)] | None = None
    value: Value = None


class ItemPatch(Message):
    """What is null or left out stays as it is. Comment is the item's title."""

    is_hidden: bool | None = None
    categories: Annotated[list[Id], Field(max_length=MOST_CATEGORIES)] | None = None
    labels: JsonValue = None
    comment: Comment | None = None


class Item(ItemPatch):
    """Comment is the item's title."""

    item_id: Id


class Score(Message):
    id: str
    score: float
    reason: str | None = None


class Success(Message):
    row_affected: int


class Health(Message):
    ready: bool
    data_store_connected: bool


_SPELLINGS = {str(one.alias).lower(): str(one.alias) for kind in (Feedback, Item) for one in kind.model_fields.values()}

ID, TYPE_NAME = TypeAdapter[str](Id), TypeAdapter[str](TypeName)
FEEDBACKS = TypeAdapter[list[Feedback]](Annotated[list[Feedback], Field(max_length=MOST_IN_A_BATCH)])
SESSION = TypeAdapter[list[SessionFeedback]](Annotated[list[SessionFeedback], Field(max_length=MOST_IN_A_SESSION)])
ITEMS = TypeAdapter[list[Item]](Annotated[list[Item], Field(max_length=MOST_IN_A_BATCH)])
ITEM, ITEM_PATCH = TypeAdapter(Item), TypeAdapter(ItemPatch)
IDS, SCORES = TypeAdapter(list[str]), TypeAdapter(list[Score])
SUCCESS, HEALTH = TypeAdapter(Success), TypeAdapter(Health)


def parsed(shape: TypeAdapter[Body], said: bytes | str, noun: str = "The body") -> Body:
    """From a body of JSON, or the text of a parameter."""
    try:
        return shape.validate_json(said) if isinstance(said, bytes) else shape.validate_python(said)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        place = " of ".join(part if isinstance(part, str) else f"entry {part + 1}" for part in first["loc"][::-1])
        raise InputError(f"{place or noun} is not valid. {first['msg']}.") from None
