"""The reader's one word list: names of columns and files, kinds of event, states of an order, and ratings in words.

Every entry matches whole words, in any case and style, so "unpaid" is not "paid" and "membership" is not "members".
"""

import re
import unicodedata
from functools import lru_cache

import pandas as pd

from mfdash.data.events import Effect, EventWord


@lru_cache(4096)
def words(name: str) -> str:
    """`userId`, `User-ID` and `user_id:token` as `user id`."""
    name = re.sub(r":(token|float)(_seq)?$", "", name[:100])
    name = re.sub(r"[\u0300-\u0305\u0307-\u036f]", "", unicodedata.normalize("NFKD", name))
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", name))
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def _any(listed: str) -> str:
    """A pattern for any of these words. An underscore stands for a space that may be left out."""
    return f"(?:{'|'.join(listed.split()).replace('_', ' ?').replace('(', '(?:')})"


# Names of columns

_OF = "(?:(?:of|de|de la|del|do|da|du|di) )?"
_ID = _any(
    "id ids n no nr num number nummer numero numer code codigo codice kodu? key idx index uuid guid hash md5 sha1? ref "
    "reference referencia номер код 编号 编码 号 番号 コード"
)
_NAME = _any(
    "name title titel titre titulo nom nome nombre naam namn nazwa adı description desc descripcion descrizione "
    "descricao omschrijving benamning bezeichnung designation libelle название наименование 名 名称 名字 标题"
)
_USER = _any(
    "users? customers? cust reviewer visitor member client buyer shopper rater person account profile viewer listener "
    "reader player student learner consumer subscriber household critic respondent participant guest patron usr "
    "kund(en?)? nutzer benutzer utilisateur usuario cliente utente gebruiker klant klienta? uzytkownik musteri "
    "kullanıcı пользователь клиента? покупатель 用户 顾客 客户 会员 买家 ユーザー 顧客"
)
_ITEM = _any(
    "items? products? prod movies? films? books? stock article anime game app song track business place restaurant "
    "hotel recipe joke beer wine video course goods content news story podcast show venue poi offer listing gmap "
    "artikel produktu? produit livre producto articulo produto pelicula libro prodotto articolo filme towar urun "
    "товара? фильм 电影 商品 物品 图书 书 歌曲 产品 影片"
)
_COARSE_ITEM = _any("album artist page subject object target repo")
_ORDER = _any(
    "order invoice basket cart transaction trans txn receipt bill ticket purchase checkout sale bestell?(ung)?s? "
    "auftrags? rechnungs? beleg bon commande facture pedido factura ordine zamowieni[ae] siparis заказа? 订单 注文"
)
_SESSION = _any("session visit playlist")
_RATING = _any(
    "ratings? rate rated scores? stars? grade marks? bewertung note evaluation nota puntuacion calificacion valoracion "
    "avaliacao voto valutazione ocena puan оценка рейтинг 评分 打分 分数 星级 评价 評価"
)
_COUNT = _any(
    "counts? cnt quantity qty units plays playcount listens clicks views purchases visits frequency freq times "
    "playtime hours minutes watchtime menge anzahl quantite qte cantidad quantidade quantita aantal ilosc adet "
    "stuck antal unidades qtde? qta количество 数量 次数 播放次数 购买数量"
)
_PRICE = _any("price preis prix precio preco prezzo prijs pris cena fiyat цена 价格 单价 価格 単価")
_TIME = _any(
    "timestamp datetime date time ts tstamp datum zeit zeitstempel fecha data tarihi? дата 时间戳 时间 日期 日付 日時"
)
_STATUS = _any("status state statut etat estado stato situacao durumu? статус 状态 ステータス")
_GENRES = _any("genres? category categories cat kategorie categorie categoria 类型 类别 分类")

# For each role, patterns from the most telling to the least. They match a whole name, as `words` spells it.
_COLUMNS = {
    "user": [
        f"{_USER} ?(unique )?{_ID}|{_ID} ?{_OF}{_USER}|u ?id|steam ?id|kd ?nr",
        _USER,
        f".+ ({_USER} ?{_ID}|steam ?id)|{_USER} .+ id",
        f"(.+ )?{_USER} ?e ?mail( address)?|(billing |contact )?e ?mail( address| billing| {_OF}{_USER})?",
        f"(.+ )?{_USER} ?({_NAME}|nick ?name|url)|u|who|author( ?id)?",
    ],
    "item": [
        f"{_ITEM} ?{_ID}|{_ID} ?{_OF}{_ITEM}|i ?id|asin|isbn ?(10|13)?|sku( ?id)?|ean|upc|gtin|barcode|art ?nr|артикул",
        _ITEM,
        f"(?!(order|line|parent|quote) item)(.+ ({_ITEM} ?{_ID}|asin|isbn)|{_ITEM} .+ id)|.+ sku|[mp] ?id|imdb ?id",
        f"(.+ )?{_ITEM} ?{_NAME}|{_NAME} {_OF}{_ITEM}",
        f"({_COARSE_ITEM}|merchant|brand|location) ?({_ID}|{_NAME})?|i|what",
    ],
    "items": [f"(.+ )?{_any('items products skus articles movies books songs tracks')}|basket|history|sequence|cart"],
    "rating": [
        f"overall( ?{_RATING})?|review overall|{_RATING} ?overall|总评分",
        _RATING,
        f"({_USER}|{_ITEM}|review|my|star|total) ?{_RATING}|{_RATING} ?(val|value|given|num|\\d.*|out of.*|stars)",
        "liked?|is liked?|(is )?recommend(ed)?|voted up|thumbs?( up)?|vote|preference|feedback|sentiment|opinion",
        f"(?!.*\\b(avg|average|mean|num|count|helpful|imdb|predicted|tax|exchange|discount)\\b)"
        f"(.+ {_RATING}|{_RATING} (?!{_ID}\\b|{_TIME}|at|on).+)",
    ],
    "count": [
        _COUNT,
        f"(play|listen|view|click|purchase|order|visit|(line ?)?item|product|total|n|num|number of) ?{_COUNT}",
        f"{_COUNT} (played|sold|ordered|purchased|bought|watched|forever|commandee|vendue)|order(ed)? quantity",
        "weight|amount|(is )?(clicked|click|purchased|bought|viewed|watched|played)",
    ],
    "returned": [f"(item )?((qty|quantity) {how}|{how} (qty|quantity))" for how in ("refunded", "return(ed)?")],
    "unsent": ["(item )?((qty|quantity) cancell?ed|cancell?ed (qty|quantity))"],
    "value": ["values?|val|r|y|label|wert|valeur|valor"],
    "event": [
        "(event|action|behaviou?r|interaction|activity|feedback) ?(type|name)?|行为(类型)?",
        "(transaction )?type|verb|status",
    ],
    "status": [
        f"({_ORDER}|financial|payment) ?{_STATUS}|{_STATUS} {_OF}{_ORDER}",
        f"((fulfill?ment|delivery|shipping|shipment|line) )?{_STATUS}",
    ],
    "cancelled": [
        f"(is |{_ORDER} )?(cancell?ed|refunded|returned|void(ed)?)( at| on| date| flag)?|cancel(lation)? date"
        "|is (return|refund)"
    ],
    "time": [
        "time ?stamp|unix.*|epoch.*|uts|时间戳",
        _TIME,
        f"{_ORDER} ?{_TIME}|{_TIME} {_OF}{_ORDER}|{_ORDER} (purchase|created) .*|(created|ordered|placed) (at|on)"
        "|event time ?stamp",
        f"(?!.*(release|birth|publi|regist|sign|join|ship|deliver|play|watch time|run|cancel|refund|zone))"
        f"(.* {_TIME}|{_TIME} .*|.{{4,}}(date|time|timestamp|datum)|.*(时间|日期)|.+ed (at|on))",
        "t|t dat|when|day|created|updated|month",
    ],
    "clock": [f"(({_ORDER}|event) )?(time( of day)?|uhrzeit|zeit|heure|hora|ora|время|时间)"],
    "weight": ["weight|confidence|sample weight|权重"],
    "title": [
        f"(.+ )?({_ITEM}|{_COARSE_ITEM}) ?(name|title|titel|名|名称)|title|titel|titre|titulo|tytuł|标题|片名",
        f"(primary|original|english) title|name|{_ITEM}|{_COARSE_ITEM}",
        f"({_ITEM} ?)?{_NAME}|{_NAME} {_OF}{_ITEM}|label",
    ],
    "order": [
        f"{_ORDER} ?{_ID}|{_ID} ?{_OF}{_ORDER}|tid",
        f"{_ORDER}|{_ORDER} name|(?!parent).+ order id",
        f"(user )?{_SESSION} ?{_ID}?",
    ],
    "price": [
        f"(unit|item|product|line ?item|einzel|stuck|vk|birim) ?{_PRICE}"
        f"|({_PRICE}|valor) (per unit|each|unitaire|unitario)( ht| ttc)?",
        f"((sale|selling|net|gross) )?{_PRICE}( (usd|eur|gbp|inr))?",
    ],
    "total": ["line (total|amount)|amount"],
    "genres": [f"(.* )?(sub ?)?{_GENRES}( (name|names|code|list|\\d))?|tags?|class|{_ITEM} (type|group|class)"],
    "attribute": [f"({_USER} )?(age|gender|sex|occupation|country)|年龄|性别|职业"],
    "age": ["(.* )?age|alter|年龄"],
    # What describes something, and so is no id, count or rating, whatever it holds.
    "figure": [
        "(.* )?(cost|amount|total|subtotal|revenue|sales|profit|discount|tax|vat|fee|freight|shipping|year|age|rank"
        "|position|hour|dow|week|zip|helpful|useful|funny|cool|reordered|verified|size|length|duration|ms|latitude"
        f"|longitude|{_PRICE})( .*)?|.*(price|价格|金额)|.+ order"
    ],
    "id": [f"(.* )?{_ID}"],
    # Neither says anything of other users or items. Averages and counts of ratings would leak the test rows.
    "private": [
        "(.* )?(zip(code)?|postal|postcode|phone|e?mail|url|link|image|address|isbn\\d*|latitude|longitude|password)"
        f"( .*)?|((first|last|full|given|family|screen|display|nick|{_USER}) ?)?name"
    ],
    "outcome": [
        "(.* )?(ratings?|scores?|stars|votes?|reviews?|members|popularity)( .*)?|.* count|(num|n|number of) .*"
    ],
}
_TELLING = ("user", "item", "rating", "count", "value", "event", "time", "title", "order", "genres", "attribute")

# Names of files and sheets, likewise.
_PARTS = {
    "ratings file": [
        r"(.* )?ratings?( \d+)*|u data|评分",
        r"(.* )?(ratings?|reviews?|events?|interactions?|inter|purchases|transactions|plays|user artists)( .*)?",
        r"(.* )?(orders?|sales|views|clicks|listens|history|baskets?)( .*)?",
    ],
    "item file": [
        r"u item|(.* )?(items?|movies?|films?|books?|products?|artists?|anime|business|games|songs|tracks|titles)"
        r"( (metadata|meta|info|details|export( \d+)?))?|catalog(ue)?|电影"
    ],
    "user file": [r"u user|(.* )?(users?|customers?|members)( ?(profiles?|info|details|export( \d+)?))?|用户"],
}
_COMPILED = {role: [re.compile(pattern) for pattern in patterns] for role, patterns in (_COLUMNS | _PARTS).items()}


@lru_cache(4096)
def _rank(spelled: str, role: str) -> int | None:
    return next((at for at, pattern in enumerate(_COMPILED[role]) if pattern.fullmatch(spelled)), None)


def rank(name: str, role: str) -> int | None:
    """How well a name fits a role, 0 being best; None where it does not."""
    return _rank(words(name), role)


def fits(name: str, *roles: str) -> bool:
    """Without roles: whether the name says anything at all."""
    spelled = words(name)
    return any(_rank(spelled, role) is not None for role in roles or _TELLING)


def ranked(names: list[str], role: str) -> list[str]:
    """The names that fit a role, the best first."""
    return sorted((name for name in names if fits(name, role)), key=lambda name: rank(name, role) or 0)


def is_session(name: str) -> bool:
    return rank(name, "order") == 2


# Kinds of event

PURCHASE_WEIGHT = 5.0
EFFECTS = {"purchase": PURCHASE_WEIGHT, "interest": 1.0, "return": -PURCHASE_WEIGHT, "rejection": 0.0, "none": 0.0}
_LIKING = _any("like[ds]? love[ds]? interest(ed|ing)? recommend relevant for_me want")
_CART = _any(
    "cart basket bag add_2?_?cart add_?to_(cart|basket|bag) atc product_added$ warenkorb panier carrito "
    "加购 购物车 加入购物车"
)
_NOT = "(?:not|no|non|never|dont|don t|do not)"

# The first entry with a word in the event's name says what it is.
_EVENTS: list[tuple[str, Effect, float]] = [
    (
        _any("dislike[ds]? hate[ds]? hide hidden block(ed)? ban(ned)? dismiss(ed)? down_vote[ds]? thumbs?_down")
        + f"|uninterested|irrelevant|{_NOT} ?{_LIKING}|{_NOT} show|(show|see) (less|fewer)|不喜欢|不感兴趣",
        "rejection",
        0,
    ),
    (
        _any(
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
        _any(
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
    (_any("views? viewed page_views? pv") + r"(?! (cart|basket))", "interest", 1),
    (
        _any(
            "purchase[ds]? buy bought orders? ordered transactions? check_out paid pay payment sales? sold conversion "
            "converted subscribed? booking booked rent(ed|al)? kauf achat compra acquisto zakup покупка 购买 下单 支付"
        ),
        "purchase",
        PURCHASE_WEIGHT,
    ),
    (_CART, "interest", 3),
    (
        _any(
            "fav favou?rite[ds]? wish wish_list(ed)? add_?to_wish_list watch_list like[ds]? love[ds]? bookmark(ed)? "
            "save[ds]? share[ds]? comment(ed)? follow(ed)? download(ed)? install(ed)? rate[ds]? rating review(ed)? "
            "star(red)? up_vote[ds]? thumbs?_up collect 收藏 点赞"
        ),
        "interest",
        2,
    ),
    (
        _any(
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


# States of an order. A refund in part leaves it standing, since the file does not say which line was refunded.

_VOID = re.compile(
    r"(?!.*\b(partial(ly)?|not|no|teilweise|partiellement|parcialmente)\b)(.* )?"
    + _any(
        "cancell?ed cancel cancellation refund(ed)? returned void(ed)? failed declined rejected expired fraud draft "
        "trash(ed)? abandoned unavailable charge_back storniert erstattet annulee? remboursee? cancelad[oa] "
        "reembolsad[oa] devuelto devolvido annullato rimborsato geannuleerd terugbetaald anulowan[eoy] makulerad "
        "aterbetald iptal iade отмен\\w+ возврат 已取消 已退款 キャンセル(済み)? 返品"
    )
    + "( .*)?"
)
_STANDING = re.compile(
    "(.* )?"
    + _any(
        "paid unpaid pending authori[sz]ed completed? processing hold holded shipped delivered invoiced approved "
        "fulfilled unfulfilled confirmed closed received dispatched partial(ly)? success(ful)? new created "
        "not_(refunded|returned|cancell?ed)"
    )
    + "( .*)?"
)


def is_void(status: str) -> bool:
    return bool(_VOID.fullmatch(words(status)))


def are_statuses(sample: pd.Series) -> bool:
    shares = sample[sample != ""].value_counts(normalize=True)[:30]
    return shares[[is_void(word) or bool(_STANDING.fullmatch(words(word))) for word in shares.index]].sum() > 0.6


def void_share(sample: pd.Series) -> float:
    """The share of rows that did not stand. Among many different words, "returned" is part of a name or a remark."""
    counts = sample.value_counts()
    return counts[[is_void(word) for word in counts.index]].sum() / len(sample) if 0 < len(counts) <= 30 else 0.0


# Cells

BLANKS = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "\\n", "-", "--", "?", "."}
UNSET = ["(not set)", "undefined", "#n/a"]  # no id, however rare
GUESTS = ["guest", "anonymous", "gast", "invité", "invitado", "ospite", "laufkunde", "cash customer", "guest customer"]
GUESTS += [f"walk{mark}in{noun}" for mark in "- " for noun in ("", " customer")]
NOBODY = [*BLANKS - {""}, *UNSET, *GUESTS, "anon", "unknown", "cash"]  # no id, if it has far more rows than any other
ROUNDED_ID = r"\d(?:[.,]\d+)?E\+\d+"  # what a spreadsheet makes of a barcode
NOBODY_NUMBERS = r"0+|-1|-?9{4,}|0{8}-[0-]+"
FLAGS = dict.fromkeys(["0", "0.0", "false", "no", "n", "f"], False) | dict.fromkeys(
    ["1", "1.0", "true", "yes", "y", "t"], True
)
_SUMMARY = re.compile(_any("(grand|sub)_totals? totals? sum summe gesamt(summe)? mean average итого 合计 总计 合計"))
CHARGE_WORD = _any(
    "postage carriage shipping delivery freight handling fees? charges? surcharge commission discounts? coupon "
    "adjust(ments?)? manual tips? gratuity tax vat rounding donation insurance protection samples versand(kosten)? "
    "custom_amount porto rabatt pfand livraison envio"
)
_BESIDE_CHARGE = _any(
    "bank amazon dotcom paypal card service standard express next day international extra bad debt order package gift "
    "wrap(ping)? and of for de frais gastos amount costs? sales flat rate free local"
)
_EITHER = f"(?:{_BESIDE_CHARGE}|{CHARGE_WORD})"
_CHARGE_LINE = re.compile(rf"(?=.*\b{CHARGE_WORD}\b){_EITHER}( {_EITHER}| \d+){{0,6}}|\w+ commission")


def is_summary(cell: str) -> bool:
    return bool(_SUMMARY.fullmatch(words(cell)))


def is_charge(title: str) -> bool:
    """Whether a line is postage, a fee or an adjustment. "Postage stamp album" is a product."""
    return bool(_CHARGE_LINE.fullmatch(words(title)))


_SCALES = (
    {"dislike": -1, "neutral": 0, "like": 1, "love": 2, "hate": -2, "negative": -1, "positive": 1},
    dict.fromkeys(["dislike", "disliked", "no", "n", "false", "down", "thumbs down", "not recommended", "bad", "👎"], 0)
    | dict.fromkeys(["like", "liked", "yes", "y", "true", "up", "thumbs up", "recommended", "good", "👍"], 1),
    {"terrible": 1, "very bad": 1, "very poor": 1, "bad": 2, "poor": 2, "fair": 3, "ok": 3, "okay": 3, "average": 3}
    | {"good": 4, "very good": 4.5, "great": 5, "excellent": 5},
    {"很差": 1, "较差": 2, "还行": 3, "推荐": 4, "力荐": 5},
    {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5},
    {
        star * count + empty * (5 - count): count
        for star, empty in ("★☆", ("★", ""), ("*", ""))
        for count in range(1, 6)
    },
)


def spelled_rating(text: pd.Series) -> pd.Series:
    return text.str.lower().str.replace(r"[_-]", " ", regex=True)


def verbal_scale(text: pd.Series) -> dict[str, float] | None:
    """The rating of each word, as `spelled_rating` spells it, if nearly all belong to one scale."""
    shares = spelled_rating(text[text != ""]).value_counts(normalize=True)
    covered = [shares[shares.index.isin(list(scale))].sum() for scale in _SCALES]
    best = 1 if covered[1] == max(covered) else covered.index(max(covered))  # two words alone are 0 and 1
    return {word: float(rating) for word, rating in _SCALES[best].items()} if covered[best] > 0.9 else None
