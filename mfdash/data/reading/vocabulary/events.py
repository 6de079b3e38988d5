"""Words for kinds of event, and what each says of interest."""

import re

import pandas as pd

from mfdash.data.events import Effect, EventWord
from mfdash.data.reading.vocabulary.spelling import any_of, words

PURCHASE_WEIGHT = 5.0
EFFECTS = {"purchase": PURCHASE_WEIGHT, "interest": 1.0, "return": -PURCHASE_WEIGHT, "rejection": 0.0, "none": 0.0}
_LIKING = any_of("like[ds]? love[ds]? interest(ed|ing)? recommend relevant for_me want")
_CART = any_of(
    "cart basket bag add_2?_?cart add_?to_(cart|basket|bag) atc product_added$ warenkorb panier carrito "
    "加购 购物车 加入购物车"
)
_NOT = "(?:not|no|non|never|dont|don t|do not)"

# The first entry with a word in the event's name says what it is.
_EVENTS: list[tuple[str, Effect, float]] = [
    (
        any_of("dislike[ds]? hate[ds]? hide hidden block(ed)? ban(ned)? dismiss(ed)? down_vote[ds]? thumbs?_down")
        + f"|uninterested|irrelevant|{_NOT} ?{_LIKING}|{_NOT} show|(show|see) (less|fewer)|不喜欢|不感兴趣",
        "rejection",
        0,
    ),
    (
        any_of(
            "fail(ed|ure)? declined? denied error rejected expired abandon(ed|ment)? incomplete unsuccessful timeout "
            "remove[ds]? removal remove_from_(cart|basket|wishlist) delete[ds]? clear(ed)? skip(ped|s)? ignored? "
            "impressions? shown displayed exposure exposed? served 曝光 view_(item_list|promotion) list_viewed "
            "scroll session_start first_(visit|open) user_engagement "
            "un_(paid|liked?|favou?rited?|fav|subscribed?|follow(ed)?|saved?|read|watched|seen|install(ed)?|star)"
        )
        + f"|{_NOT}|(cancel|cancell?ed) (checkout|subscription)|(checkout|subscription) (cancel|cancell?ed)",
        "none",
        0,
    ),
    (
        any_of(
            "returns? returned refunds? refunded cancel(l?ed|lation)? charge_back void(ed)? storno retoure retour "
            "devolucion возврат 退货 退款"
        ),
        "return",
        -PURCHASE_WEIGHT,
    ),
    (
        r"(begin|start|initiate)\w* ?(checkout|payment|order)|(checkout|payment|order) (start|initiat|step|progress)\w*"
        r"|add (payment|shipping) info",
        "interest",
        3,
    ),
    (any_of("views? viewed page_views? pv") + r"(?! (cart|basket))", "interest", 1),
    (
        any_of(
            "purchase[ds]? buy bought orders? ordered transactions? check_out paid pay payment sales? sold conversion "
            "converted subscribed? booking booked rent(ed|al)? kauf achat compra acquisto zakup покупка 购买 下单 支付"
        ),
        "purchase",
        PURCHASE_WEIGHT,
    ),
    (_CART, "interest", 3),
    (
        any_of(
            "fav favou?rite[ds]? wish wish_list(ed)? add_?to_wish_list watch_list like[ds]? love[ds]? bookmark(ed)? "
            "save[ds]? share[ds]? comment(ed)? follow(ed)? download(ed)? install(ed)? rate[ds]? rating review(ed)? "
            "star(red)? up_vote[ds]? thumbs?_up collect 收藏 点赞"
        ),
        "interest",
        2,
    ),
    (
        any_of(
            "click(s|ed)? tap(ped)? select(ed)? details? play(s|ed)? listen(s|ed)? watch(ed)? stream(ed)? visit(s|ed)? "
            "open(ed)? read browse[ds]? search(ed)? seen (product|item|detail)_view view_(item|product|content) "
            "просмотр 浏览 点击"
        ),
        "interest",
        1,
    ),
]
_EVENT_PATTERNS = [(re.compile(rf"\b(?:{pattern})\b"), effect, weight) for pattern, effect, weight in _EVENTS]


def event_word(name: str) -> EventWord | None:
    """What an event says of interest, next to a view's 1. None for a word that we do not know."""
    for pattern, effect, weight in _EVENT_PATTERNS:
        if pattern.search(words(name)):
            return EventWord(name, float(weight), effect)
    return None


def are_events(sample: pd.Series) -> bool:
    shares = sample[sample != ""].value_counts(normalize=True)
    known = [event_word(str(word)) is not None and len(str(word)) < 30 for word in shares.index[:30]]
    return 0 < len(shares) <= 30 and shares[known].sum() > 0.6
