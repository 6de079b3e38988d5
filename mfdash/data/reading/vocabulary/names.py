"""What the name of a column, a file or a sheet says that it holds."""

import re
from functools import lru_cache

from mfdash.data.reading.vocabulary.spelling import any_of, words

_OF = "(?:(?:of|de|de la|del|do|da|du|di) )?"
_ID = any_of(
    "id ids n no nr num number nummer numero numer code codigo codice kodu? key idx index uuid guid hash md5 sha1? ref "
    "reference referencia koodi tunnus nro номер код 编号 编码 号 番号 コード"
)
_NAME = any_of(
    "name title titel titre titulo nom nome nombre naam namn nazwa adı description desc descripcion descrizione "
    "descricao omschrijving benamning bezeichnung designation libelle navn nimi kuvaus "
    "название наименование 名 名称 名字 标题"
)
_USER = any_of(
    "users? customers? cust reviewer visitor member client buyer shopper rater person account profile viewer listener "
    "reader player student learner consumer subscriber household critic respondent participant guest patron usr "
    "kund(en?)? nutzer benutzer utilisateur usuario cliente utente gebruiker klant klienta? uzytkownik musteri "
    "asiak(as|kaan) kayttaja kullanıcı пользователь клиента? покупатель 用户 顾客 客户 会员 买家 ユーザー 顧客"
)
_ITEM = any_of(
    "items? products? prod movies? films? books? stock article anime game app song track business place restaurant "
    "hotel recipe joke beer wine video course goods content news story podcast show venue poi offer listing gmap "
    "artikel produktu? produit livre producto articulo produto pelicula libro prodotto articolo filme towar urun "
    "vare tuot(e|teen) товара? фильм 电影 商品 物品 图书 书 歌曲 产品 影片"
)
_COARSE_ITEM = any_of("album artist page subject object target repo")
_ORDER = any_of(
    "order invoice basket cart transaction trans txn receipt bill ticket purchase checkout sale bestell?(ung)?s? "
    "auftrags? rechnungs? beleg bon commande facture pedido factura ordine zamowieni[ae] siparis ordre "
    "tilau(s|ksen) lasku заказа? 订单 注文"
)
_SESSION = any_of("session visit playlist")
_RATING = any_of(
    "ratings? rate rated scores? stars? grade marks? bewertung note evaluation nota puntuacion calificacion valoracion "
    "avaliacao voto valutazione ocena puan arvosana оценка рейтинг 评分 打分 分数 星级 评价 評価"
)
_COUNT = any_of(
    "counts? cnt quantity qty units plays playcount listens clicks views purchases visits frequency freq times "
    "playtime hours minutes watchtime menge anzahl quantite qte cantidad quantidade quantita aantal ilosc adet "
    "stuck antal unidades qtde? qta (kappale|luku)?maara kpl количество 数量 次数 播放次数 购买数量"
)
_PRICE = any_of("price preis prix precio preco prezzo prijs pris cena fiyat hinta цена 价格 单价 価格 単価")
_TIME = any_of(
    "timestamp datetime date time ts tstamp datum zeit zeitstempel fecha data tarihi? "
    "dato paiva(maara)? pvm aika дата 时间戳 时间 日期 日付 日時"
)
_STATUS = any_of("status state statut etat estado stato situacao durumu? tila статус 状态 ステータス")
_GENRES = any_of("genres? category categories cat kategorie categorie categoria kategoria tuoteryhma 类型 类别 分类")
_CONSENT = "(buyer )?accepts (email )?marketing|(email )?(marketing|newsletter) (consent|opt ?in)"

# For each role, patterns from the most telling to the least. They match a whole name, as `words` spells it.
_COLUMNS = {
    "user": [
        f"{_USER} ?(unique )?{_ID}|{_ID} ?{_OF}{_USER}|u ?id|steam ?id|kd ?nr",
        _USER,
        f".+ ({_USER} ?{_ID}|steam ?id)|{_USER} .+ id",
        f"(.+ )?{_USER} ?e ?mail( address)?|(billing |contact )?e ?mail( address| billing| {_OF}{_USER})?"
        "|sahkoposti(osoite)?",
        f"(.+ )?{_USER} ?({_NAME}|nick ?name|url)|u|who|author( ?id)?",
    ],
    "item": [
        f"{_ITEM} ?{_ID}|{_ID} ?{_OF}{_ITEM}|i ?id|asin|isbn ?(10|13)?|sku( ?id)?|ean|upc|gtin|barcode|art ?nr|артикул",
        _ITEM,
        f"(?!(order|line|parent|quote) item)(.+ ({_ITEM} ?{_ID}|asin|isbn)|{_ITEM} .+ id)|.+ sku|[mp] ?id|imdb ?id",
        f"(.+ )?{_ITEM} ?{_NAME}|{_NAME} {_OF}{_ITEM}",
        f"({_COARSE_ITEM}|merchant|brand|location) ?({_ID}|{_NAME})?|i|what",
    ],
    "items": [f"(.+ )?{any_of('items products skus articles movies books songs tracks')}|basket|history|sequence|cart"],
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
        f"(unit|item|product|line ?item|einzel|stuck|vk|birim|yksikko|a) ?{_PRICE}"
        f"|({_PRICE}|valor) (per unit|each|unitaire|unitario)( ht| ttc)?",
        f"((sale|selling|net|gross) )?{_PRICE}( (usd|eur|gbp|inr))?",
    ],
    "total": ["line (total|amount)|amount"],
    "genres": [f"(.* )?(sub ?)?{_GENRES}( (name|names|code|list|\\d))?|tags?|class|{_ITEM} (type|group|class)"],
    "attribute": [f"({_USER} )?(age|gender|sex|occupation|country)|年龄|性别|职业", _CONSENT],
    "consent": [_CONSENT],
    "stock": [
        "(variant )?((inventory|stock)( (qty|quantity|level|count))?"
        "|in stock|available|(quantity )?on hand|qty|quantity)"
    ],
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
