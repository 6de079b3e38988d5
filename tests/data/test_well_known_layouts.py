"""Invented rows, laid out as well-known public files are. No column is named."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from mfdash import InputError
from mfdash.data.read import read, read_with_report

SKEWED = (1, 2, 3, 4, 9, 8, 15, 20, 14, 15)


def zipped(files):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text.encode("latin-1"))
    return sink.getvalue()


def lines(table, separator):
    return "".join(separator.join(map(str, row)) + "\n" for row in table.itertuples(index=False))


def tags(data, side, id):
    ids, found = (data.items, data.item_tags) if side == "item" else (data.users, data.user_tags)
    return set(found.names[found.tag[found.owner == ids.get_loc(id)]])


def test_movielens_100k_as_a_zip_or_as_three_files(ratings, triples, upload):
    table = ratings()
    flags = ["|".join("01"[genre in (1 + item % 5, 8)] for genre in range(19)) for item in range(101, 162)]
    files = {
        "u.data": lines(table, "\t"),
        "u.item": "".join(
            f"{item}|Misérables {item} (1995)|01-Jan-1995||http://example.org/?{item}|{flags[item - 101]}\n"
            for item in range(101, 162)
        ),
        "u.user": "".join(
            f"{user}|{17 + user}|{'MF'[user % 2]}|{('writer', 'other')[user % 3 > 0]}|{85000 + user * 7}\n"
            for user in range(1, 41)
        ),
    }
    others = {"u1.base": files["u.data"] * 2, "u.genre": "unknown|0\nAction|1\n", "README": "About", "mku.sh": "#!"}
    data = read(upload(zipped({f"ml-100k/{name}": text for name, text in (files | others).items()})))
    assert triples(data) == triples(table)
    assert data.labels[0] == "Misérables 101 (1995)"
    assert tags(data, "item", "101") == {"Adventure", "Drama"}
    assert tags(data, "user", "3") == {"age: 18 to 24", "gender: F", "column 4: writer"}
    assert read(*(upload(text, name, "latin-1") for name, text in files.items())).digest == data.digest


def test_movielens_1m_zip(ratings, triples, upload):
    table = ratings()
    files = {
        "ml-1m/movies.dat": "".join(f'{item}::"Quoted, {item}: A (1995)::Comedy|War\n' for item in range(101, 161)),
        "ml-1m/ratings.dat": lines(table, "::"),
        "ml-1m/users.dat": "".join(f"{u}::F::{(1, 25, 56)[u % 3]}::{u % 4}::0{4800 + u}\n" for u in range(1, 41)),
    }
    data = read(upload(zipped(files)))
    assert triples(data) == triples(table)
    assert data.labels[1] == '"Quoted, 102: A (1995)'
    assert tags(data, "item", "102") == {"Comedy", "War"}
    assert tags(data, "user", "1") == {"gender: F", "age: 25 to 34", "column 4: 1"}


def test_book_crossing_zeros_are_touches_and_backslashes_escape_quotes(ratings, triples, upload):
    table = ratings(levels=range(11), shares=(150, *SKEWED)).drop(columns="time")
    table["item"] = [f"0{item:08d}X" for item in table["item"]]
    main = table.set_axis(["User-ID", "ISBN", "Book-Rating"], axis=1).to_csv(sep=";", index=False, quoting=1)
    books = '"ISBN";"Book-Title";"Year-Of-Publication";"Image-URL-S"\n' + "".join(
        f'"0{item:08d}X";"Él said \\"no\\" &amp; left {item}";"{item + 1880}";"http://example.org/{item}"\n'
        for item in range(101, 161)
    )
    people = '"User-ID";"Location";"Age"\n' + "".join(
        f'"{user}";"town {user}, usa";{"NULL" if user % 2 else user + 20}\n' for user in range(1, 41)
    )
    data = read(upload(zipped({"BX-Book-Ratings.csv": main, "BX-Books.csv": books, "BX-Users.csv": people})))
    assert triples(data) == triples(table.replace({"rating": {0: np.nan}}))
    assert data.labels[0] == 'Él said "no" &amp; left 101'
    assert {name.split(":")[0] for name in data.user_tags.names} == {"Age"}


@pytest.mark.parametrize("workbook", [False, True])
def test_jester_counts_its_ratings_first_and_writes_99_for_a_gap(workbook, triples, upload):
    rng = np.random.default_rng(0)
    cells = np.where(rng.random((50, 30)) < 0.3, 99, rng.uniform(-10, 10, (50, 30)).round(2))
    cells[0, 0] = 0
    table, sink = pd.DataFrame(np.column_stack([(cells != 99).sum(axis=1), cells])), io.BytesIO()
    (table.to_excel if workbook else table.to_csv)(sink, header=False, index=False)
    expected = {(str(user + 1), str(joke + 1)): value for (user, joke), value in np.ndenumerate(cells) if value != 99}
    assert triples(read(upload(sink.getvalue()))) == expected


@pytest.mark.parametrize("padding", [0, 2000])  # small and large files are parsed in different ways
def test_amazon_reviews_as_json_lines(padding, ratings, triples, upload):
    table = ratings()
    records = [
        {
            "overall": float(stars),
            "vote": "1,024",
            "verified": True,
            "reviewTime": "01 2, 2015",
            "reviewerID": str(user),
        }
        | {"asin": str(item), "style": {f"Size{at % 3}:": " L"}, "reviewerName": "Kim", "helpful": [0, at]}
        | {"reviewText": "Fine.\n" + "x" * padding, "summary": f"Good {at}", "unixReviewTime": time}
        for at, (user, item, stars, time) in enumerate(table.itertuples(index=False))
    ]
    data, report = read_with_report(upload("\n".join(map(json.dumps, records))))
    assert report.roles == {"user": "reviewerID", "item": "asin", "value": "overall", "time": "unixReviewTime"}
    assert triples(data) == triples(table)
    assert sorted(data.time) == sorted(table["time"])


def test_amazon_ratings_without_a_header_can_put_the_item_first(ratings, triples, upload):
    table = ratings()
    table["user"], table["item"] = [f"A{n:012d}Z" for n in table["user"]], [f"B{n:09d}" for n in table["item"]]
    assert triples(read(upload(lines(table[["item", "user", "rating", "time"]], ",")))) == triples(table)


def test_steam_plays_and_purchases_without_a_header(triples, upload):
    text = "".join(
        f'{151603712 + user},"Game, {game}",purchase,1.0,0\n{151603712 + user},"Game, {game}",play,{user + 0.5},0\n'
        for user in range(30)
        for game in "ABCD"[: 1 + user % 4]
    )
    data = read(upload(text))
    assert (data.kind, data.time) == ("events", None)
    assert triples(data)["151603715", "Game, D"] == 5 + 3.5


def test_last_fm_with_names_and_a_stray_quote(upload, ratings):
    table = ratings()
    plays = np.random.default_rng(0).lognormal(4, 1.5, len(table)).astype(int) + 1
    names = [f'"weird {item}' if item == 105 else f'12" band {item}' for item in table["item"]]
    rows = pd.DataFrame({"u": [f"{user:040x}" for user in table["user"]], "i": "mb-" + table["item"].astype(str)})
    data = read(upload(lines(rows.assign(names=names, plays=plays), "\t")))
    assert (data.kind, len(data), data.value.sum()) == ("events", len(table), plays.sum())
    assert list(data.labels[3:5]) == ['12" band 104', '"weird 105']


def test_goodbooks_items_are_matched_by_the_column_that_fits_not_by_its_name(ratings):
    table = ratings().rename(columns={"item": "book_id"})
    ids = np.arange(101, 161)
    books = pd.DataFrame({"id": ids, "book_id": ids * 3 - 200, "title": [f"Book {id}" for id in ids]})
    data = read(table, books.assign(average_rating=ids / 40, ratings_count=ids))
    assert list(data.labels) == list(books["title"])
    assert not len(data.item_tags)  # these figures would leak the test rows


def test_anime_minus_one_is_a_touch_and_genres_are_joined_by_commas(ratings, triples):
    table = ratings(levels=[-1, *range(1, 11)], shares=(20, *SKEWED)).drop(columns="time")
    anime = pd.DataFrame({"anime_id": [101, 102], "name": ["One", "Two"], "genre": ["Drama, Slice of Life", "Drama"]})
    data = read(table.set_axis(["user_id", "anime_id", "rating"], axis=1), anime)
    assert triples(data) == triples(table.replace({"rating": {-1: np.nan}}))
    assert tags(data, "item", "101") == {"Drama", "Slice of Life"}


# Letters stand for contents: user, item, rating, time, date, event, count, a row's own number, a small number, text.
LAYOUTS = {
    "timestamp:t,visitorid:u,event:e,itemid:i,transactionid:n": "visitorid itemid event timestamp",
    "userID:u,placeID:i,rating:r,food_rating:s,service_rating:s": "userID placeID rating",
    "review_id:n,user_id:u,business_id:i,stars:r,useful:s,text:x,date:d": "user_id business_id stars date",
    "评分:r,用户名:x,评论时间:d,用户ID:u,电影名:i,类型:s": "用户ID 电影名 评分 评论时间",
    "RATING_ID:n,USER_MD5:u,MOVIE_ID:i,RATING:r,RATING_TIME:d": "USER_MD5 MOVIE_ID RATING RATING_TIME",
    "order_id:u,product_id:i,add_to_cart_order:s,reordered:s": "order_id product_id",
    "order_id:n,user_id:u,order_dow:s,product_id:i,aisle_id:s": "user_id product_id",
    "Id:n,ProductId:i,UserId:u,ProfileName:x,HelpfulnessNumerator:s,Score:r,Time:t": "UserId ProductId Score Time",
    "rating:r,title:x,text:x,asin:i,user_id:u,timestamp:t,helpful_vote:s": "user_id asin rating timestamp",
    "review_time:t,review_overall:r,review_aroma:s,review_profilename:u,beer_beerid:i": (
        "review_profilename beer_beerid review_overall review_time"
    ),
    "Member_number:u,Date:d,itemDescription:i": "Member_number itemDescription Date",
    "t_dat:d,customer_id:u,article_id:i,price:c,sales_channel_id:s": "customer_id article_id t_dat",
    "event_time:d,event_type:e,product_id:i,price:c,user_id:u,user_session:n": (
        "user_id product_id event_type event_time"
    ),
    "user_id:u,song_id:i,listen_count:c": "user_id song_id listen_count",
    "userId:u,movieId:i,tag:x,timestamp:t": "userId movieId timestamp",
    "Kundennummer:u,Bestellung:n,Artikelnummer:i,Menge:c,Datum:d": "Kundennummer Artikelnummer Menge Datum",
    "Order ID:n,Order Date:d,Ship Date:d,Customer ID:u,Product ID:i,Sales:c,Quantity:c": (
        "Customer_ID Product_ID Quantity Order_Date"
    ),
    "a:u,b:i,c:r,d:t": "a b c d",
    "q1:r,q2:t,q3:u,q4:i": "q3 q4 q1 q2",
    "kto:u,co:i,ocena:r": "kto co ocena",
    "user:u,thing:i,howgood:r": "user thing howgood",
    "household_key:u,DAY:n,PRODUCT_ID:i,TRANS_TIME:n": "household_key PRODUCT_ID DAY",
    "user:u,item:i,price:c": "user item",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_columns_get_their_roles(layout, ratings, upload):
    table, rng = ratings(), np.random.default_rng(1)
    contents = dict(zip("uirt", (table[name] for name in table), strict=True)) | {
        "d": pd.to_datetime(table["time"], unit="s"),
        "e": rng.choice(["view", "addtocart", "transaction"], len(table)),
        "c": rng.geometric(0.1, len(table)),
        "n": np.arange(len(table)) + 5000,
        "s": rng.integers(0, 3, len(table)),
        "x": [f"some words {number}" for number in rng.permutation(len(table))],
    }
    columns = dict(column.split(":") for column in layout.split(","))
    text = pd.DataFrame({name: contents[letter] for name, letter in columns.items()}).to_csv(index=False)
    data, report = read_with_report(upload(text))
    found = [name for role, name in report.roles.items() if role not in ("order", "price")]
    assert [name.replace(" ", "_") for name in found] == LAYOUTS[layout].split()
    assert data.kind == ("ratings" if "r" in columns.values() else "events")
    assert len(data) == len(table)


def test_headerless_research_files(ratings, triples, upload):
    table = ratings(levels=np.arange(1, 9) / 2)
    assert triples(read(upload(lines(table.drop(columns="time"), " ")))) == triples(table)
    with_category = table.assign(category=table["item"] % 27)[["user", "item", "category", "rating", "time"]]
    assert triples(read(upload(lines(with_category, "  ")))) == triples(table)
    aligned = table.sort_values("user").assign(user=lambda rows: rows["user"] ** 3)
    assert triples(read(upload(aligned.to_string(index=False)))) == triples(aligned)
    assert triples(read(upload("\n".join(map(str, table.to_dict("records")))))) == triples(table)
    commented = "% bip weighted\n% 600 40 60\n" + lines(table, " ")
    assert triples(read(upload(commented))) == triples(table)


def test_netflix_prize_blocks(ratings, triples, upload):
    table = ratings().sort_values("item").assign(time="2005-09-06")
    blocks = [f"{item}:\n" + lines(rows.drop(columns="item"), ",") for item, rows in table.groupby("item")]
    text = "".join([*blocks, "900:\n", "901:\n7,x,2005-09-06\n"])
    data, report = read_with_report(upload(text, "combined_data_1.txt"))
    assert triples(data) == triples(table)
    assert set(data.frame["time"]) == {pd.Timestamp("2005-09-06")}
    assert [finding.lines.tolist() for finding in report.findings] == [[text.count("\n")]]


def test_a_number_is_the_item_and_a_title_that_must_stand_in_is_marked(ratings, upload, triples):
    table = ratings().assign(title=lambda rows: "Le film " + rows["item"].astype(str))
    french = table.set_axis(["Utilisateur", "Film n°", "Évaluation", "Date", "Titre"], axis=1)
    data = read(upload(french.to_csv(sep=";", index=False)))
    assert (triples(data), data.labels[0]) == (triples(table), "Le film 101")
    assert read(french.drop(columns="Film n°")).schema.guessed == ["item"]


@pytest.mark.parametrize(
    "columns",
    [
        "endTime:t,artistName:a,trackName:i,msPlayed:n",
        "Title:i,Date:t",
        "uts:e,album:a,track:i",
        "Const:n,Your Rating:r,Title:f,Directors:a",
    ],
)
def test_one_persons_history_has_no_users(columns, ratings):
    table = ratings()
    contents = {"t": pd.to_datetime(table["time"], unit="s"), "e": table["time"], "n": table["time"] % 300_007}
    contents |= {"r": table["rating"], "f": "Film " + table.index.astype(str)}
    contents |= {"a": "Band " + table["rating"].astype(str), "i": "Song " + table["item"].astype(str)}
    with pytest.raises(InputError, match="no column of users"):
        read(pd.DataFrame({name: contents[letter] for name, letter in (one.split(":") for one in columns.split(","))}))


@pytest.mark.parametrize("money", ["freight_value", "shipping", "discount", "line_total", "amount", "commission_paid"])
def test_money_on_order_lines_is_no_count(money, ratings):
    table = ratings()[["user", "item"]].set_axis(["order_id", "product_id"], axis=1)
    data, report = read_with_report(table.assign(**{money: np.arange(600) % 70 * 1.35}))
    assert set(data.events["value"]) == {1} and f"left out: {money}" in str(report)


def test_a_brand_is_no_title_and_every_column_of_a_side_file_is_accounted_for(ratings):
    ids = np.arange(101, 161)
    shelf = pd.DataFrame({"item": ids, "brand": np.where(ids % 2, "National", "Private"), "category_name": ids % 3})
    people = pd.DataFrame(
        {
            "user": range(1, 41),
            "membership": ["gold", "basic"] * 20,
            "full_name": "Ann",
            "bio": ids[:40].astype(str) + "x",
        }
    )
    data, report = read_with_report(ratings(), shelf, people)
    assert data.titles is None
    assert (tags(data, "item", "101"), tags(data, "user", "1")) == ({"brand: National", "2"}, {"membership: gold"})
    assert "left out: full_name, bio" in str(report)


@pytest.mark.parametrize("header", ["", "item,title,genres\n"])
@pytest.mark.parametrize("genres", ["A|B", "A|B|C|D", "A|B|C|D|E|F|G"])
def test_as_many_genres_in_every_row_do_not_make_the_bar_the_separator(header, genres, ratings, upload):
    data = read(ratings(), upload(header + "".join(f"{item},Film {item},{genres}\n" for item in range(101, 161))))
    assert (data.labels[0], tags(data, "item", "101")) == ("Film 101", set(genres.split("|")))


def test_a_side_file_of_the_wrong_things_is_refused(ratings, upload):
    films = pd.DataFrame(
        {"movieId": range(1, 200), "title": [f"Film {at} (1995)" for at in range(199)], "genres": "War"}
    )
    people = pd.DataFrame({"id": range(1, 200), "age": 30, "gender": "F"})
    for wrong, cause in [
        ({"users": films}, "describes items"),
        ({"users": upload(films.to_csv(header=False, index=False))}, "describes items"),
        ({"items": people}, "describes users"),
        ({"items": films.assign(movieId=films["movieId"] + 158)}, "hardly matches"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(ratings(), **wrong)
