"""The commands and calls that put one model live, ready to be copied."""

import json
import shlex
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from mfdash.models.model import Model
from mfdash.service.meaning import Meaning

URL = "http://127.0.0.1:8087"
VISITOR = "test-visitor"  # trying the calls must not give a real user an event


class Examples(NamedTuple):
    serve: str
    calls: dict[str, str]  # by the client's name
    refresh: str
    counting: list[str]  # the types of feedback that count, where the model has words of its own


def examples(model: Model, file: str, feed: str | None = None) -> Examples:
    """With the model's busiest user and its best-known item."""
    data, meaning = model.data, Meaning(model.data)
    user = data.users[int(np.argmax(data.user_counts))] if len(data.users) else "visitor"
    item = data.items[int(np.argmax(data.item_counts))]
    counting = [word for word in meaning.words if word.effect != "none"] if meaning.has_own_words else []
    event: dict[str, object] = {
        "FeedbackType": "purchase" if data.is_shop else "like",
        "UserId": VISITOR,
        "ItemId": item,
    }
    if counting:
        event["FeedbackType"] = max(counting, key=lambda word: word.weight).name
    elif data.kind == "ratings":
        event |= {"FeedbackType": "rating", "Value": meaning.scale[1]}
    calls = {
        "curl": _curl(user, item, event),
        "Python": _python(user, item, event),
        "JavaScript": _js(user, item, event),
    }
    named = shlex.quote(file)
    feed = shlex.quote(feed or f"{data.kind}.csv")
    return Examples(f"mfdash serve {named}", calls, f"mfdash refresh {named} {feed}", [word.name for word in counting])


def _curl(user: str, item: str, event: dict[str, object]) -> str:
    def call(path: str, body: object = None) -> str:
        sent = f" \\\n  -H 'Content-Type: application/json' -d {shlex.quote(json.dumps([body]))}" if body else ""
        return f'curl -H "X-API-Key: $MFDASH_API_KEY" {shlex.quote(f"{URL}/api/{path}")}{sent}'

    return "\n\n".join(
        [
            "# A user's list\n" + call(f"recommend/{quote(user, safe='')}?n=10"),
            "# An event, and that visitor's next list\n"
            + call("feedback", event)
            + "\n"
            + call(f"recommend/{VISITOR}"),
            "# What goes with a basket\n" + call("session/recommend?n=5", {"ItemId": item}),
        ]
    )


def _python(user: str, item: str, event: dict[str, object]) -> str:
    return f"""import os

from gorse import Gorse  # pip install PyGorse

client = Gorse({URL!r}, os.environ['MFDASH_API_KEY'])
picks = client.get_recommend({quote(user, safe="")!r}, n=10)
client.insert_feedbacks([{event!r}])
basket = client.session_recommend([{{'ItemId': {item!r}}}], n=5)"""


def _js(user: str, item: str, event: dict[str, object]) -> str:
    return f"""import {{ Gorse }} from "gorsejs"; // npm install gorsejs tslib

const client = new Gorse({{ endpoint: "{URL}", secret: process.env.MFDASH_API_KEY }});
const picks = await client.getRecommend({{ userId: "{quote(user, safe="")}", cursorOptions: {{ n: 10 }} }});
await client.insertFeedbacks([{json.dumps(event)}]);
const basket = await client.getSessionRecommend([{json.dumps({"ItemId": item})}], {{ cursorOptions: {{ n: 5 }} }});"""
