"""Shops' exports and order lines: one planted set of orders, written as each maker writes it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mfdash import InputError
from mfdash.api.reading import charges, willing_users
from mfdash.cli import main
from mfdash.data import habits
from mfdash.data.joining import joined
from mfdash.data.question import Question
from mfdash.data.read import read, read_ids, read_with_report
from mfdash.data.reading.vocabulary.events import event_word

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error:.*match groups")

INPUTS = Path(__file__).parent / "inputs"


@pytest.mark.parametrize("case", list(pd.read_csv(INPUTS / "expected.csv").itertuples()), ids=lambda case: case.file)
def test_each_sample_file_gives_its_counts(case):
    if case.kind == "refused" or case.also == "or a clear refusal":
        with pytest.raises(InputError, match=r"Git LFS pointer|no column of users|several items in a cell"):
            read(INPUTS / case.file)
        return
    data = read(INPUTS / case.file)
    assert (data.kind, data.frame["user"].nunique(), data.frame["item"].nunique(), len(data.frame)) == tuple(case[2:6])
    if "keeps all" in str(case.also):
        assert f"all {len(data.events)} lines" in case.also
    assert read(INPUTS / case.file, like=data).digest == data.digest


@pytest.fixture
def lines():
    rng = np.random.default_rng(0)
    orders = pd.DataFrame({"order": np.arange(1001, 1121), "buyer": rng.integers(0, 25, 120)})
    orders["email"] = np.where(orders["buyer"] > 2, "b" + orders["buyer"].astype(str) + "@example.com", "")
    orders["time"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(120) * 40_007, unit="s")
    orders["void"] = rng.random(120) < 0.15
    orders["product"] = [rng.choice(30, rng.integers(1, 5), replace=False) for _ in range(120)]
    lines = orders.explode("product", ignore_index=True).astype({"product": int})
    lines["first"], lines["quantity"] = ~lines["order"].duplicated(), rng.integers(1, 4, len(lines))
    words = lines["product"].astype(str)
    return lines.assign(sku="SK-" + words, name="Mug, no. " + words, price=lines["product"] + 0.5)


def shopify(lines):
    def once(column):
        return pd.Series(column).astype(str).where(lines["first"], "")

    cancelled = lines["void"] & (lines["order"] % 2 == 0)
    standing = np.where(lines["order"] % 3, "paid", "partially_refunded")
    return {
        "Name": "#" + lines["order"].astype(str),
        "Email": lines["email"],
        "Financial Status": once(np.where(lines["void"] & ~cancelled, "refunded", standing)),
        "Paid at": once(lines["time"] + pd.Timedelta(days=2)),
        "Total": once(lines["price"] * 3),
        "Created at": (lines["time"] + pd.Timedelta(hours=1)).astype(str) + " +0100",
        "Lineitem quantity": lines["quantity"],
        "Lineitem name": lines["name"],
        "Lineitem price": lines["price"],
        "Lineitem sku": lines["sku"],
        "Billing Name": once("Ann " + lines["buyer"].astype(str)),
        "Cancelled at": once(np.where(cancelled, "2024-06-01 10:00:00 +0100", "")),
        "Vendor": "Us",
        "Discount Amount": "",
        "Lineitem compare at price": "",
    }


def woocommerce(lines):
    return {
        "order_id": lines["order"] + 7000,
        "order_number": lines["order"],
        "order_date": lines["time"],
        "status": np.where(lines["void"], "cancelled", "completed"),
        "customer_id": lines["buyer"] % 2 * lines["buyer"],
        "billing_email": lines["email"],
        "item_id": np.arange(len(lines)),
        "item_name": lines["name"],
        "item_sku": lines["sku"],
        "item_quantity": lines["quantity"],
        "item_subtotal": lines["quantity"] * lines["price"],
    }


def woocommerce_by_order(lines, spread=False):
    cells = [
        f"name:{one.name}|sku:{one.sku}|quantity:{one.quantity}|total:{one.quantity * one.price}"
        for one in lines.itertuples()
    ]
    table = pd.DataFrame(woocommerce(lines)).iloc[:, :6]
    lists = pd.Series(cells).groupby(lines["order"]).agg(list)
    items = pd.DataFrame([dict(enumerate(one)) for one in lists]).rename(columns=lambda at: f"line_item_{at + 1}")
    return (
        table[lines["first"]]
        .reset_index(drop=True)
        .join(items if spread else pd.Series(lists.str.join(";").array, name="line_items"))
    )


def woocommerce_in_json(lines):
    """As its REST API gives them."""
    orders = []
    for order, own in lines.groupby("order"):
        first = own.iloc[0]
        items = [
            {"id": one.Index, "name": one.name, "quantity": one.quantity, "total": f"{one.quantity * one.price}"}
            | {"taxes": [{"id": 1, "total": "0.20"}], "sku": one.sku}
            for one in own.itertuples()
        ]
        orders.append(
            {"id": order + 7000, "number": str(order), "status": "cancelled" if first["void"] else "completed"}
            | {"date_created": first["time"].isoformat(), "billing": {"email": first["email"]}, "line_items": items}
        )
    return orders


def magento(lines):
    parents = pd.DataFrame(
        {
            "item_id": np.arange(len(lines)) + 1,
            "parent_item_id": "NULL",
            "increment_id": lines["order"],
            "status": np.where(lines["void"] & (lines["order"] % 2 == 0), "canceled", "complete"),
            "customer_email": lines["email"],
            "created_at": lines["time"],
            "sku": lines["sku"],
            "name": lines["name"],
            "weight": 0.4,
            "qty_ordered": (lines["quantity"] + 1 + lines["product"] % 2).map("{:.4f}".format),
            "qty_returned": 1,
            "qty_canceled": lines["product"] % 2,
            "qty_refunded": np.where(lines["void"] & (lines["order"] % 2 == 1), lines["quantity"] + 1, 1),
            "price": lines["price"],
        }
    )
    return pd.concat([parents, parents[::3].assign(parent_item_id=parents["item_id"], price=0)])


def square(lines):
    sales = pd.DataFrame(
        {
            "Date": lines["time"].dt.date,
            "Time": lines["time"].dt.time,
            "Time Zone": "London",
            "Item": lines["name"],
            "Qty": lines["quantity"] * 1.0,
            "Price Point Name": "Regular",
            "SKU": lines["sku"],
            "Gross Sales": (lines["quantity"] * lines["price"]).map("${:.2f}".format),
            "Transaction ID": lines["order"],
            "Event Type": "Payment",
            "Customer ID": lines["email"],
            "Count": 1,
        }
    )
    return sales[~lines["void"]]


def home_made(lines):
    return {
        "Order No": lines["order"],
        "Order Status": np.where(lines["first"], np.where(lines["void"], "Payment failed", "Delivered"), ""),
        "Customer Email": lines["email"].where(lines["first"], ""),
        "Date": lines["time"].dt.strftime("%d.%m.%Y"),
        "Time": lines["time"].dt.strftime("%I:%M:%S %p"),
        "Line Item ID": np.arange(len(lines)),
        "SKU": lines["sku"],
        "Product Name": lines["name"],
        "Qty": lines["quantity"],
        "Unit Price": lines["price"].map("{:.2f} €".format).str.replace(".", ","),
        "Shipping Fee": 4.9,
    }


MAKERS = {
    "Shopify": shopify,
    "WooCommerce": woocommerce,
    "WooCommerce order export, with": woocommerce_by_order,
    "WooCommerce order export, with an": lambda lines: woocommerce_by_order(lines, spread=True),
    "WooCommerce order export, with an order": lambda lines: woocommerce_by_order(lines).assign(
        line_items=[json.dumps(order["line_items"]) for order in woocommerce_in_json(lines)]
    ),
    "Magento": magento,
    "Square": square,
    "": home_made,
}


@pytest.mark.parametrize("maker", MAKERS)
def test_an_export_gives_the_lines_that_stood(maker, lines, upload):
    file = upload(pd.DataFrame(MAKERS[maker](lines)).to_csv(index=False))
    data, report = read_with_report(file)
    events = data.events.fillna({"user": ""}).assign(order=lambda rows: rows["order"].str.strip("#").astype(int))
    found = events[["user", "item", "value", "time", "order", "price"]].itertuples(index=False, name=None)
    expected = lines[~lines["void"]][["email", "sku", "quantity", "time", "order", "price"]]
    assert sorted(found) == sorted(expected.itertuples(index=False, name=None))
    assert data.labels[data.items.get_loc("SK-3")] == "Mug, no. 3"
    assert maker in (data.schema.known or "") and bool(maker) == ("This is " in str(report))
    assert all(name in str(report) for name in data.schema.columns)
    assert read(file, like=data).digest == data.digest


@pytest.mark.parametrize("make", [shopify, woocommerce, square, home_made])
def test_few_codes_give_way_to_names_and_no_customers_to_orders(make, lines, upload):
    bare = lines.assign(sku=lines["sku"].where(lines["product"] < 3, ""), email="", buyer=0)
    table = pd.DataFrame(make(bare)).drop(columns="customer_id", errors="ignore")
    data, standing = read(upload(table.to_csv(index=False))), lines[~lines["void"]]
    assert (set(data.items), len(data.users)) == (set(standing["name"]), standing["order"].nunique())


def test_a_refund_at_the_till_cancels_its_sale(lines, upload):
    sales = square(lines[lines["email"] != ""].drop_duplicates(["email", "sku"]))
    refund = sales[:1].assign(
        **{"Qty": -sales["Qty"], "Event Type": "Refund", "Gross Sales": "-$1.00", "Date": "2024-07-01"}
    )
    assert len(read(upload(pd.concat([sales, refund]).to_csv(index=False)))) == len(sales) - 1


def test_an_export_without_products_says_which_one_has_them(upload):
    grid = "ID,Purchase Point,Purchase Date,Bill-to Name,Grand Total (Base),Status\n1,Main,2024-01-01,Ann,5,complete\n"
    with pytest.raises(InputError, match="sales_order_item"):
        read(upload(grid))


def test_personalize_and_recbole_are_known(upload):
    rows = "".join(f"u{at % 7},i{at % 5},{1700000000 + at},watch,0.{at}\n" for at in range(30))
    data = read(upload("USER_ID,ITEM_ID,TIMESTAMP,EVENT_TYPE,EVENT_VALUE\n" + rows))
    assert "Personalize" in data.schema.known and set(data.events["value"]) == {1}
    data = read(
        upload("user_id:token\titem_id:token\trating:float\nu\ta0\t4\nv\ta1\t2\n"), INPUTS / "spaced_genres.item"
    )
    assert "RecBole" in data.schema.known and data.labels[0] == "Film a0"
    assert {"Crime", "Drama", "Western"} <= set(data.item_tags.names)


@pytest.mark.parametrize(
    ("effect", "words"),
    [
        ("purchase", "purchase Buy order_placed checkoutCompleted PAID transaction"),
        ("interest", "view addtocart add_to_cart pageview begin_checkout view_order wishlist like"),
        ("return", "refund order_cancelled Returned chargeback"),
        ("rejection", "dislike hide not_interested NotInterested thumbs_down block"),
        ("none", "payment_failed unpaid remove_from_cart impression unlike checkout_abandoned not_purchased"),
        (None, "conversation border display_settings cartoon ready payload"),
    ],
)
def test_event_words_match_whole(effect, words):
    assert {word and word.effect for word in map(event_word, words.split())} == {effect}


def test_a_common_unknown_word_is_asked_about_and_every_weight_is_shown(upload):
    log = upload("user,item,event\n" + "a,x,view\nb,x,purchase\nb,y,conversation\n" * 30 + "c,z,poke\n")
    with pytest.raises(Question, match="'conversation'") as asked:
        read(log)
    answers = asked.value.choices.values()
    assert [len(read(log, event_weights=answer)) for answer in answers] == [4, 4, 3, 3]
    assert [rows["value"].iloc[0] for rows in asked.value.examples.values()] == [1, 5, 0, 0]
    report = str(read_with_report(log, event_weights={"conversation": 2})[1])
    assert "conversation 2 (interest), poke 1 (interest), purchase 5 (purchase)" in report and "views: poke" in report


def test_a_return_weighs_what_a_purchase_does_and_a_dislike_cancels_interest(upload, triples):
    log = "user,item,event,qty,time\na,x,buy,3,1\na,x,refund,1,2\na,y,view,,3\na,y,hide,,4\nb,y,view,0,5\n"
    assert triples(read(upload(log), event_weights={"buy": 10})) == {("a", "x"): 20, ("b", "y"): 1}


@pytest.mark.parametrize("nobody", ["0", "-1", "guest", "NULL", "Walk-in", ""])
def test_lines_of_nobody_are_kept_as_anonymous(nobody, lines, upload):
    table = lines[["order", "buyer", "sku"]].assign(buyer=(lines["buyer"] + 1).where(lines["order"] % 2 == 0, nobody))
    data = read(upload(table.to_csv(index=False)))
    assert data.events["user"].isna().sum() == (lines["order"] % 2).sum() and len(data.events) == len(lines)
    assert nobody == "" or nobody in read(upload(table.to_csv(index=False)), anonymous=[]).users


def test_a_user_0_like_any_other_is_a_user_and_a_count_of_orders_is_no_order(lines):
    nth = lines.groupby("buyer")["order"].rank(method="dense").astype(int)
    data = read(lines[["buyer", "sku"]].assign(order_number=nth))
    assert "0" in data.users and data.orders is None


def test_postage_and_fees_are_pointed_out_and_products_are_not():
    fees = ["POSTAGE", "Bank Charges", "Adjust bad debt", "Shipping fee", "Manual", "Shipping Protection"]
    goods = ["Postage stamp album", "Coffee", "Delivery van toy", "Taxi money box", "Gift card"]
    with pytest.warns(UserWarning, match="drop_items=") as caught:
        data = read(pd.DataFrame({"order_id": 1, "user": "a", "item": fees + goods}))
    assert set(charges(data)["title"]) == set(fees)
    assert [title for title in fees + goods if repr(title) in str(caught[0].message)] == fees


@pytest.mark.filterwarnings("error")
def test_the_commands_point_out_postage_until_it_is_left_out(tmp_path, capsys):
    orders = tmp_path / "orders.csv"
    orders.write_text(
        "order_id,user,item\n" + "".join(f"{n},u{n},{one}\n" for n in range(20) for one in ("Tea", "POSTAGE"))
    )
    for flags, is_named in (([], True), (["--drop-items", "POSTAGE"], False)):
        assert main(["split", str(orders), "--into", str(tmp_path / str(is_named)), *flags]) == 0
        assert ("postage or fees: 'POSTAGE'" in capsys.readouterr().err) == is_named
    read(orders, like=read_with_report(orders)[0])


def test_what_the_log_reveals_agrees_with_pandas():
    rng, size = np.random.default_rng(0), 20_000
    day = np.sort(rng.integers(0, 100, size))
    table = pd.DataFrame({"user": rng.integers(1, 60, size), "item": (rng.zipf(1.3, size) + day // 4) % 150})
    table = table.assign(
        time=1_700_000_000 + day * 86_400, order_id=day * 100 + table["user"], qty=rng.choice([1, 2, 2, -1], size)
    )
    data, sold = read(table), table[table["qty"] > 0]
    occasions = sold.drop_duplicates(["user", "item", "time"])
    taken = habits.times_taken(data)
    assert 1 - len(taken) / taken.sum() == pytest.approx(occasions.duplicated(["user", "item"]).mean())
    assert sorted(habits.basket_sizes(data)) == sorted(sold.groupby("order_id")["item"].nunique())
    weeks = sold.groupby((table["time"].max() - sold["time"]) // (7 * 86_400))["item"]
    tops = [set(items.value_counts().sort_index().nlargest(20).index) for week, items in weeks if week < 14]
    expected = [
        np.mean([len(one & other) for one, other in zip(tops, tops[lag:], strict=False)]) for lag in range(1, 13)
    ]
    assert habits.turnover(data).staying.tolist() == expected


@pytest.mark.parametrize(
    "header",
    [
        "Belegnr.;Belegdatum;Kd.-Nr.;Art.-Nr.;Bezeichnung;Stück;VK-Preis;Status;Storniert",
        "N° de commande;Date;E-mail du client;Référence produit;Désignation;Qté;Prix unitaire HT;État;Annulée",
        "Número de pedido;Fecha;ID del cliente;Código de producto;Descripción;Unidades;Precio;Estado;Cancelado",
        "Numero ordine;Data;Codice cliente;Codice articolo;Descrizione;Quantità;Prezzo;Stato ordine;Annullato",
        "Número do pedido;Data;Código do cliente;Código do produto;Descrição;Qtd;Valor unitário;Situação;Cancelado",
        "Bestelnummer;Besteldatum;Klantnummer;Artikelnummer;Omschrijving;Aantal;Prijs;Status;Geannuleerd",
        "Numer zamówienia;Data zamówienia;ID klienta;Kod produktu;Nazwa produktu;Ilość;Cena;Status;Anulowane",
        "Ordernummer;Orderdatum;Kundnummer;Artikelnummer;Benämning;Antal;Pris;Status;Makulerad",
        "Tilausnumero;Tilauspäivä;Asiakasnumero;Tuotekoodi;Tuotteen nimi;Määrä;Yksikköhinta;Tila;Peruttu",
        "Tilausnro;Päivämäärä;Sähköposti;Tuotenumero;Tuotenimi;Kpl;À-hinta;Tilauksen tila;Peruutettu",
        "Ordrenummer;Ordredato;Kundenummer;Varenummer;Varenavn;Antal;Pris;Status;Annulleret",
        "Sipariş No;Sipariş Tarihi;Müşteri No;Ürün Kodu;Ürün Adı;Adet;Birim Fiyat;Sipariş Durumu;İptal Edildi",
        "Номер заказа;Дата заказа;ID клиента;Артикул;Наименование;Количество;Цена;Статус;Отменён",
        "注文番号;注文日時;顧客ID;商品コード;商品名;数量;単価;ステータス;キャンセル",
    ],
)
def test_order_lines_in_other_languages(header, lines, upload):
    *names, cancelled = header.split(";")
    table = lines[["order", "time", "email", "sku", "name", "quantity", "price"]]
    table = table.assign(status=np.where(lines["void"], cancelled, "OK"))
    data = read(upload(table.to_csv(header=names, index=False, sep=";", decimal=",")))
    roles = ["order", "time", "user", "item", "title", "value", "price", "status"]
    assert data.schema.roles == dict(zip(roles, names, strict=True))
    assert data.events["value"].sum() == lines["quantity"][~lines["void"]].sum()


@pytest.mark.parametrize(
    "refunds",
    [
        lambda rows: rows.assign(quantity_returned=rows["quantity"] * rows["void"]),
        lambda rows: rows.assign(is_return=rows["void"]),
        lambda rows: rows.assign(payment_status="paid", delivery_status=np.where(rows["void"], "returned", "sent")),
        lambda rows: pd.concat([rows, rows[rows["void"]].assign(price=-rows["price"])]),
        lambda rows: pd.concat([rows, rows[rows["void"]].assign(price=-1.5)]).rename(columns={"price": "amount"}),
    ],
)
def test_a_refund_is_no_purchase_however_it_is_written(refunds, lines):
    table = refunds(lines[["order", "buyer", "sku", "quantity", "price", "void"]]).drop(columns="void")
    data = read(table)
    assert data.events["value"].sum() == lines["quantity"][~lines["void"]].sum()
    assert read(table, like=data).digest == data.digest


def test_cancellations_in_a_column_that_is_left_out_are_pointed_out(lines):
    table = lines[["order", "buyer", "sku"]].assign(status="paid", outcome=np.where(lines["void"], "Cancelled", "Fine"))
    assert "'outcome'" in read_with_report(table)[1].warnings[0]
    assert len(read(table, status="outcome").events) == (~lines["void"]).sum()


@pytest.mark.parametrize("guest", ["Guest", "Gast", "Walk-in Customer", "(not set)"])
def test_a_guest_is_nobody_however_rare(guest, lines):
    table = lines[["order", "buyer", "sku"]].astype(str)
    table.loc[0, "buyer"] = guest
    assert read(table).events["user"].isna().sum() == 1


@pytest.mark.parametrize(("make", "code"), [(shopify, "5.01235E+12"), (woocommerce, "unknown_product")])
def test_products_that_have_lost_their_codes_stay_apart(make, code, lines):
    table = pd.DataFrame(make(lines.assign(sku=lines["sku"].where(lines["product"] > 4, code))))
    assert len(read_with_report(table)[0].items) == lines["product"][~lines["void"]].nunique()


def test_an_email_is_one_customer_in_any_capitals(lines):
    shouted = lines.assign(email=lines["email"].where(lines["order"] % 3 > 0, lines["email"].str.upper()))
    data, report = read_with_report(pd.DataFrame(shopify(shouted)))
    assert sorted(data.users.str.lower()) == sorted(read(pd.DataFrame(shopify(lines))).users)
    assert "several ways" in str(report)


def test_google_analytics_events(lines, upload):
    event = pd.Series(np.resize(["session_start", "view_item_list", "view_item", "purchase", "scroll"], len(lines)))
    has_item = ~event.isin(["session_start", "scroll"])
    table = pd.DataFrame(
        {
            "event_timestamp": lines["time"].astype("datetime64[us]").astype(int),
            "event_name": event,
            "user_id": lines["email"].where(lines["buyer"] > 17, ""),
            "user_pseudo_id": lines["buyer"].astype(str) + "1.1709280000",
            "item_id": lines["sku"].where(has_item, "(not set)"),
            "item_name": lines["name"].where(has_item, "(not set)"),
            "value": lines["price"],
        }
    )
    data = read(upload(table.to_csv(index=False)))
    assert (set(data.users), set(data.items)) == (set(table["user_pseudo_id"][has_item]), set(lines["sku"][has_item]))
    assert data.events["value"].sum() == (event == "view_item").sum() + 5 * (event == "purchase").sum()


def test_only_the_state_of_the_order_itself_can_void_a_line(lines):
    table = lines[["order", "buyer", "sku", "quantity"]].assign(
        status="not refunded", subscription_status=np.where(lines["void"], "cancelled", "active"), return_count=1
    )
    assert read_with_report(table)[0].events["value"].sum() == lines["quantity"].sum()


def test_a_refunded_quantity_is_taken_off_an_item_packed_in_a_cell(lines):
    table = woocommerce_by_order(lines.assign(quantity=3))
    table["line_items"] = table["line_items"].str.replace("|total", "|refunded_qty:-1|total")
    assert set(read(table).events["value"]) == {2}


def test_woocommerces_json_gives_the_events_of_its_csv(lines, upload):
    data = read(upload(json.dumps(woocommerce_in_json(lines)), "orders.json"))
    pd.testing.assert_frame_equal(data.events, read(pd.DataFrame(woocommerce(lines))).events)


def test_a_line_with_a_name_and_no_code_joins_the_product_of_that_name(lines):
    events = {"event_name": "view_item", "user_pseudo_id": lines["buyer"], "item_name": lines["name"]}
    data = read(pd.DataFrame(events | {"item_id": lines["sku"].where(lines.index % 40 > 0, "(not set)")}))
    assert data.events["item"].value_counts().to_dict() == lines["sku"].value_counts().to_dict()

    shared = lines.assign(name=lines["name"].where(lines["product"] > 1, "Mug"), void=False)
    shared.loc[shared.index[shared["product"] == 0][0], "sku"] = ""
    assert (read(pd.DataFrame(shopify(shared))).events["item"] == "Mug").sum() == 1  # it could be either of two


@pytest.mark.parametrize("shouted", [0, 1])
def test_newer_rows_spell_a_customer_as_the_older_did(shouted, lines):
    halves = [lines[lines["order"] < 1060], lines[lines["order"] >= 1060].reset_index()]
    halves[shouted] = halves[shouted].assign(email=halves[shouted]["email"].str.upper())
    old = read(pd.DataFrame(shopify(halves[0])))
    both = joined(old, read(pd.DataFrame(shopify(halves[1])), like=old)).data
    stood = lines[~lines["void"] & (lines["email"] != "")]
    assert len(both.users) == stood["email"].nunique()
    assert both.events["user"].str.lower().value_counts().to_dict() == stood["email"].value_counts().to_dict()


def test_a_customers_latest_word_on_marketing_stands(lines):
    lines = lines.assign(accepts=np.where(lines["order"] % 3, "yes", "no"), void=False)
    table = pd.DataFrame(shopify(lines) | {"Accepts Marketing": lines["accepts"].where(lines["first"], "")})[::-1]
    last = lines[lines["email"] != ""].groupby("email")["accepts"].last()
    assert sorted(willing_users(read(table))) == last.index[last == "yes"].to_list()

    old = read(table[table["Name"] < "#1080"])
    both = joined(old, read(table[table["Name"] >= "#1080"], like=old)).data
    assert sorted(willing_users(both)) == last.index[last == "yes"].to_list() != sorted(willing_users(old))
    assert willing_users(read(table.drop(columns="Accepts Marketing"))) is None


PRODUCTS = """\
Handle,Title,Vendor,Type,Tags,Published,Option1 Value,Option2 Value,Variant SKU,Variant Grams,Image Src,Status
mug,Mug,Us,Kitchen,"gift, china",TRUE,Red,Large,SK-1,300,https://a/1.jpg,active
mug,,,,,,Blue,Large,SK-2,350,,
mug,,,,,,,,,,https://a/2.jpg,
mug-3,"Mug, no. 3",Us,Kitchen,,TRUE,Default Title,,,300,,active
old,Old mug,Us,Kitchen,,FALSE,Default Title,,SK-4,300,,archived
lamp,Lamp,Us,Lights,gift,TRUE,Default Title,,NEW,900,,active
idea,Idea,Us,Lights,,FALSE,Default Title,,DRAFT,0,,draft
"""


def test_shopifys_products_give_each_variant_its_title_and_genres(lines, upload):
    orders = pd.DataFrame(shopify(lines.assign(sku=lines["sku"].replace("SK-3", ""))))
    data = read(pd.concat([orders, orders[lines["product"] != 3]]), items=upload(PRODUCTS))
    tags = data.item_tags
    genres = pd.Series(tags.names[tags.tag]).groupby(data.labels[tags.owner]).agg(sorted)
    assert genres.to_dict() == {
        "Mug - Red / Large": ["Kitchen", "china", "gift"],
        "Mug - Blue / Large": ["Kitchen", "china", "gift"],
        "Mug, no. 3": ["Kitchen"],
        "Old mug": ["Kitchen"],
        "Lamp": ["Lights", "gift"],
    }
    assert len(data.items) == 31


def test_an_item_that_is_left_out_does_not_come_back_as_a_new_one(lines, upload):
    data = read(pd.DataFrame(shopify(lines)), items=upload(PRODUCTS), drop_items=["SK-1", "NEW"])
    assert "SK-2" in data.items and not {"SK-1", "NEW"} & set(data.items)


def test_what_is_sold_out_is_not_in_stock(upload):
    known = pd.Index(["a", "b", "c", "d", "e"])
    plain = upload("SKU,Stock\na,3\nb,0\nc,-1\nd,\n")
    assert read_ids(plain, known, in_stock=True) == ["a", "d"] and read_ids(plain, known) == ["a", "b", "c", "d"]
    header = "Variant SKU,Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy\n"
    tracked = upload(header + "a,shopify,2,deny\nb,shopify,0,deny\nc,shopify,0,continue\nd,,0,deny\n")
    assert read_ids(tracked, known, in_stock=True) == ["a", "c", "d"]
    assert read_ids(upload(PRODUCTS), known, in_stock=True) == ["SK-1", "SK-2", "Mug, no. 3", "NEW"]
