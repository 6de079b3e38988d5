"""What the name of a column says of its role."""

import re
import unicodedata
from functools import lru_cache


def _any(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_ID = _any("id ids no nr num number nummer numero code key idx index uuid guid hash md5 sha1? ref 编号 编码 号")
_NAME = _any("name title titel titre titulo nom nombre description desc 名 名称 名字 标题")
_USER = _any(
    "users? customers? cust reviewer visitor member client buyer shopper rater person account profile viewer listener "
    "reader player student learner consumer subscriber household critic respondent participant guest patron usr "
    "kunden? nutzer benutzer utilisateur usuario cliente utente gebruiker klant "
    "пользователь 用户 顾客 客户 会员 买家 ユーザー"
)
_ITEM = _any(
    "items? products? prod movies? films? books? stock article anime game app song track business place restaurant "
    "hotel recipe joke beer wine video course goods content news story podcast show venue poi offer listing gmap "
    "artikel produkt produit livre producto produto pelicula libro prodotto filme "
    "товар фильм 电影 商品 物品 图书 书 歌曲 产品 影片"
)
_COARSE_ITEM = _any("album artist merchant brand page location subject object target repo")
_RATING = _any(
    "ratings? rate rated scores? stars? grade marks? bewertung note nota puntuacion calificacion valoracion voto "
    "оценка рейтинг 评分 打分 分数 星级 评价 評価"
)
_COUNT = _any(
    "counts? cnt quantity qty units plays playcount listens clicks views purchases visits frequency freq times "
    "playtime hours minutes watchtime menge anzahl quantite cantidad quantidade количество 数量 次数 播放次数 购买数量"
)
_TIME = _any("timestamp datetime date time ts tstamp datum zeit zeitstempel fecha data дата 时间戳 时间 日期")

# For each role, patterns from the most telling to the least. They match a whole name, in lower case and with a space
# between words.
_PATTERNS = {
    "user": [
        f"{_USER} ?(unique )?{_ID}|{_ID} ?(de |do )?{_USER}|u ?id|steam ?id",
        _USER,
        f".+ ({_USER} ?{_ID}|steam ?id)|{_USER} .+ id",
        f"(.+ )?{_USER} ?({_NAME}|e ?mail|nick ?name|url)|u|e ?mail|who|author( ?id)?",
    ],
    "item": [
        f"{_ITEM} ?{_ID}|{_ID} ?(de |do )?{_ITEM}|i ?id|asin|isbn ?(10|13)?|sku( ?id)?|ean|upc",
        _ITEM,
        f".+ ({_ITEM} ?{_ID}|asin|sku|isbn)|{_ITEM} .+ id|[mp] ?id|imdb ?id",
        f"(.+ )?{_ITEM} ?{_NAME}",
        f"{_COARSE_ITEM} ?({_ID}|{_NAME})?|i|what",
    ],
    "rating": [
        f"overall( ?{_RATING})?|review overall|{_RATING} ?overall|总评分",
        _RATING,
        f"({_USER}|{_ITEM}|review|my|star|total) ?{_RATING}|{_RATING} ?(val|value|given|num|\\d.*|out of.*|stars)",
        "liked?|is liked?|(is )?recommend(ed)?|voted up|thumbs?( up)?|vote|preference|feedback|sentiment|opinion",
        f"(?!.*(avg|average|mean|num|count|helpful|imdb|predicted))(.+ {_RATING}|{_RATING} (?!{_ID}|{_TIME}|at|on).+)",
    ],
    "count": [
        _COUNT,
        f"(play|listen|view|click|purchase|order|visit|item|product|total|n|num|number of) ?{_COUNT}",
        f"{_COUNT} (played|sold|ordered|purchased|bought|watched|forever)|order(ed)? quantity",
        "weight|clicked|click|purchased|bought|viewed|watched|played|amount",
    ],
    "value": ["values?|val|r|y|label|wert|valeur|valor"],
    "event": [
        "(event|action|behaviou?r|interaction|activity) ?(type|name)?|行为(类型)?",
        "type|verb|status",
    ],
    "time": [
        "time ?stamp|unix.*|epoch.*|时间戳",
        _TIME,
        f"(?!.*(release|birth|publi|regist|sign|join|ship|deliver|play|watch time|run))"
        f"(.* {_TIME}|{_TIME} .*|.{{4,}}(date|time|timestamp|datum)|.*(时间|日期)|.+ed (at|on))",
        "t|t dat|when|day|created|updated|month",
    ],
    "weight": ["weight|confidence|sample weight|权重"],
    "title": [
        f"(.+ )?({_ITEM}|{_COARSE_ITEM}) ?(name|title|titel|名|名称)|title|titel|titre|titulo|标题|片名",
        f"(primary|original|english) title|name|{_ITEM}|{_COARSE_ITEM}",
        f"({_ITEM} ?)?{_NAME}|bezeichnung|label",
    ],
    "basket": [f"(session|order|invoice|basket|cart|transaction|receipt|bill|playlist) ?{_ID}?|订单号"],
    "genres": [".*(genres?|category|categories)( name)?|类型|类别|分类"],
    "attribute": [f"({_USER} )?(age|gender|sex|occupation|country)|年龄|性别|职业"],
    "other": [
        f"(.* )?({_ID}|price|cost|amount|total|revenue|discount|tax|year|age|order|rank|position|hour|dow|week|zip"
        "|helpful|useful|funny|cool|reordered|verified|size|length|latitude|longitude)( .*)?|.*(price|价格|金额)"
    ],
}
_COMPILED = {role: [re.compile(pattern) for pattern in patterns] for role, patterns in _PATTERNS.items()}
_MAIN_ROLES = ("user", "item", "rating", "count", "value", "event", "time", "title", "basket", "genres", "attribute")


@lru_cache(4096)
def words(name: str) -> str:
    """`userId`, `User-ID` and `user_id:token` as `user id`."""
    name = re.sub(r":(token|float)(_seq)?$", "", name[:100])
    name = re.sub(r"[\u0300-\u0305\u0307-\u036f]", "", unicodedata.normalize("NFKD", name))
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", name))
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def rank(name: str, role: str) -> int | None:
    """How well a name fits a role, 0 being best; None where it does not."""
    return next((at for at, pattern in enumerate(_COMPILED[role]) if pattern.fullmatch(words(name))), None)


def fits(name: str, *roles: str) -> bool:
    return any(rank(name, role) is not None for role in roles or _MAIN_ROLES)


def ranked(names: list[str], role: str) -> list[str]:
    """The names that fit a role, the best first."""
    return sorted((name for name in names if fits(name, role)), key=lambda name: rank(name, role) or 0)
