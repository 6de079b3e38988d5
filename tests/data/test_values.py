"""Scales, numbers, times and matrices: read rightly, or asked about."""

import numpy as np
import pandas as pd
import pytest

from mfdash import InputError
from mfdash.data.question import Question
from mfdash.data.read import read, read_with_report
from mfdash.data.times import MISSING, as_seconds


def asked(source):
    with pytest.raises(Question) as caught:
        read(source)
    assert f"{caught.value.argument}=" in str(caught.value)
    return [read(source, **{caught.value.argument: answer}) for answer in caught.value.choices.values()]


@pytest.mark.parametrize(
    ("levels", "shares"),
    [
        (range(3), (25, 42, 48)),
        (range(3), (70, 22, 8)),
        (range(11), (0.2, 1, 1, 2, 3, 7, 12, 22, 24, 14, 12)),
        (range(6), None),
        (range(5), (15, 8, 10, 22, 45)),
        (range(-10, 11), None),
        ((-1, 0, 1), (10, 70, 20)),
        ((-1, 1), (10, 90)),
        ((0, 1), (90, 10)),
        (range(101), None),
    ],
)
def test_a_zero_that_continues_the_scale_is_a_rating(levels, shares, ratings, triples):
    table = ratings(rows=2000, levels=levels, shares=shares)
    data = read(table)
    assert data.kind == "ratings"
    assert triples(data) == triples(table)


@pytest.mark.parametrize(("mark", "share"), [(0, 150), (0, 40), (-1, 1), (99, 20)])
def test_a_value_that_stands_apart_is_a_touch(mark, share, ratings, triples):
    table = ratings(rows=2000, levels=(mark, 1, 2, 3, 4, 5), shares=(share, 2, 6, 25, 35, 32))
    assert triples(read(table)) == triples(table.replace({"rating": {mark: np.nan}}))
    assert triples(read(table, unrated=[])) == triples(table)


def test_a_doubtful_zero_is_asked_about(ratings):
    table = ratings(rows=2000, levels=range(6), shares=(18, 5, 8, 20, 30, 25))
    as_rating, as_touch = asked(table)
    assert (as_rating.value == 0).sum() == np.isnan(as_touch.value).sum() == (table["rating"] == 0).sum()


def test_a_slip_of_the_finger_does_not_stretch_the_scale(ratings):
    table = ratings()
    table.loc[7, "rating"] = 45
    data, report = read_with_report(table)
    assert data.value.max() == 5
    assert report.findings[0].lines.tolist() == [8]


def test_unnamed_values_are_told_apart_by_their_spread(ratings):
    table, rng = ratings().rename(columns={"rating": "value"}), np.random.default_rng(0)
    assert read(table).kind == "ratings"
    assert read(table.assign(value=rng.zipf(2, len(table)))).kind == "events"
    doubtful = table.assign(value=rng.geometric(0.6, len(table)).clip(max=5))
    assert [data.kind for data in asked(doubtful)] == ["ratings", "events"]


def test_an_items_average_is_not_taken_for_the_rating(ratings, triples):
    table = ratings().rename(columns={"rating": "user_rating"})
    assert triples(read(table.assign(rating=table["item"] % 9 / 2))) == triples(table)


def test_two_unnamed_columns_that_could_be_the_count_are_asked_about(ratings, upload):
    table = ratings().assign(rating=np.arange(600) % 90 + 1, time=np.arange(600) % 70 * 2.5 + 1)
    totals = [data.value.sum() for data in asked(upload(table.to_csv(header=False, index=False)))]
    assert totals == [table["rating"].sum(), table["time"].sum(), 600]


def test_rival_ratings_are_asked_about(upload):
    food, service = asked(upload("user,place,food_rating,service_rating\na,x,1,2\nb,x,3,4\n"))
    assert (food.value.tolist(), service.value.tolist()) == ([1, 3], [2, 4])


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("rating", ["like", "dislike", "Like"], [1, 0, 1]),
        ("liked", ["TRUE", "FALSE", "TRUE"], [1, 0, 1]),
        ("评分", ["力荐", "还行", "很差"], [5, 3, 1]),
        ("rating", ["4 stars", "3/5", "2.5 out of 5 stars"], [4, 3, 2.5]),
        ("rating", ["−2,5", "4,125", "3"], [-2.5, 4.125, 3]),
        ("plays", ["1,234", "950", "12,000"], [1234, 950, 12000]),
        ("plays", ["1.234", "950", "12.000"], [1234, 950, 12000]),
        ("plays", ["1 234 567", "5", "1.234,5"], [1234567, 5, 1234.5]),
    ],
)
def test_values_are_read_as_people_write_them(name, cells, values, upload):
    text = f"user\titem\t{name}\n" + "".join(f"a\t{item}\t{cell}\n" for item, cell in enumerate(cells))
    assert read(upload(text)).value.tolist() == values


def test_a_count_of_1_200_is_asked_about(upload):
    thousands, decimals = asked(upload("user;item;quantity\na;x;1,200\nb;x;3\n"))
    assert (thousands.frame["value"].tolist(), decimals.frame["value"].tolist()) == ([1200, 3], [1.2, 3])


@pytest.mark.parametrize(
    "spelling",
    [
        1706711400,
        "1706711400000",
        1706711400_000_000_000,
        45322.604166667,
        "45322,604166667",
        20240131143000,
        "2024-01-31T14:30:00Z",
        "2024-01-31 20:00:00.250+05:30",
        "2024-01-31 14:30:00 UTC",
        "2024/01/31 14:30",
        "31.01.2024 14:30",
        "1/31/24 2:30 PM",
        "31 January 2024 14:30",
        "Wed Jan 31 06:30:00 -0800 2024",
        "2024年1月31日 14:30",
        pd.Timestamp("2024-01-31 15:30", tz="Europe/Paris"),
    ],
)
def test_one_moment_in_every_spelling(spelling):
    assert as_seconds([spelling, None]).tolist() == [1706711400, MISSING]


def test_the_order_of_day_and_month_is_settled_by_any_row_or_asked(upload):
    text = "user,item,rating,date\n" + "".join(f"a,{item},{1 + item % 5},01/02/2024\n" for item in range(500))
    assert read(upload(text + "b,1,3,13/02/2024\n")).frame["time"][0].month == 2
    assert read(upload(text + "b,1,3,02/13/2024\n")).frame["time"][0].month == 1
    assert [data.frame["time"][0].month for data in asked(upload(text))] == [2, 1]


def test_steps_stay_steps_and_nonsense_is_refused(ratings):
    steps = read(ratings().assign(time=np.arange(600) * 100))
    assert as_seconds([45_000], like=steps).tolist() == [45_000]
    assert as_seconds([45_000], like=read(ratings())).tolist() == [(45_000 - 25_569) * 86_400]
    for nonsense in ("now", "14:30", "2024-13-45"):
        with pytest.raises(InputError, match=nonsense):
            as_seconds(["2024-01-01", nonsense])


@pytest.mark.parametrize("gap", [np.nan, 0])
@pytest.mark.parametrize("corner", ["user", None])
@pytest.mark.parametrize("spelling", ["{}", "Film {}"])
@pytest.mark.parametrize("items", [3, 60])
def test_a_matrix_reads_as_its_long_form(gap, corner, spelling, items, ratings, triples, upload):
    table = ratings(rows=20 * items, items=items)
    table["item"] = table["item"].map(spelling.format)
    matrix = table.pivot(index="user", columns="item", values="rating").fillna(gap).rename_axis(corner)
    assert triples(read(upload(matrix.to_csv()))) == triples(table)
    if corner or items > 3:
        assert triples(read(matrix)) == triples(table)


def test_a_matrix_can_have_items_down_or_only_ticks(upload, triples):
    by_film = read(upload("Movie,Ann,Bob,Cy\nAlien,5,,1\nUp,,4,2\n"))
    assert triples(by_film) == {("Ann", "Alien"): 5, ("Cy", "Alien"): 1, ("Bob", "Up"): 4, ("Cy", "Up"): 2}
    baskets = read(upload("customer,milk,tea,jam,Total\nAnn,1,0,1,2\nBob,0,1,0,1\n"))
    assert (baskets.kind, set(triples(baskets))) == ("events", {("Ann", "milk"), ("Ann", "jam"), ("Bob", "tea")})


def test_pandas_pivot_with_three_header_lines(ratings, triples, upload):
    table = ratings()
    assert triples(read(upload(table.pivot(index="user", columns="item", values=["rating"]).to_csv()))) == triples(
        table
    )


def test_a_small_bare_grid_is_asked_about(upload):
    with pytest.raises(Question, match="layout='wide'"):
        read(upload("5,3,0,1\n4,0,0,1\n1,1,0,5\n1,0,0,4\n0,1,5,4\n"))


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-01-31 14:30:00 +0000 UTC",
        "2024-01-31 15:30:00.123456789 +0100 CET m=+0.001",
        "2024-01-31T15:30:00+01:00[Europe/Paris]",
        "Wed Jan 31 2024 15:30:00 GMT+0100 (Central European Standard Time)",
    ],
)
def test_times_as_programs_print_them(spelling):
    assert as_seconds([spelling]).tolist() == [1706711400]


@pytest.mark.parametrize(
    "moment", ["1700000000{}00", "1700000000.{}", "2024-01-31T14:30:00.{}Z", "31/01/2024 14:30:00.{}"]
)
def test_the_later_rating_within_a_second_stands(moment, upload):
    rows = "".join(f"{user},x,{stars},{moment.format(stars)}\n" for user, stars in ("a5", "a1", "b2", "b4", "b3"))
    assert read(upload("user,item,rating,time\n" + rows)).value.tolist() == [5, 4]


@pytest.mark.parametrize(
    "dates", [("13/02/2024", "31/02/2024"), ("02/13/2024 10:00", "04/31/2024 10:00"), ("2024-02-13", "2024-02-30")]
)
def test_a_day_that_the_month_lacks_is_reported(dates, upload):
    data, report = read_with_report(upload("user,item,date\n" + f"a,x,{dates[0]}\n" * 20 + f"a,y,{dates[1]}\n"))
    assert data.events["time"].nunique() == 1
    assert [(one.reason[:16], one.lines.tolist()) for one in report.findings] == [("no readable time", [22])]


@pytest.mark.parametrize("mark", "-/.")
def test_a_short_year_that_could_come_first_is_asked_about(mark, upload):
    def file(pattern):
        return upload(
            "user,item,date\n" + "".join(f"a,{day},{pattern.format(day)}\n".replace("-", mark) for day in range(5, 20))
        )

    assert [str(data.dates[0].date()) for data in asked(file("24-01-{:02}"))] == ["2024-01-05", "2005-01-24"]
    assert str(read(file("{:02}-01-24")).dates[0].date()) == "2024-01-05"
    assert str(read(file("98-01-{:02}")).dates[0].date()) == "1998-01-05"


def test_dates_far_from_all_the_rest_are_reported_and_do_not_move_now(ratings):
    table = ratings()
    table.loc[[3, 8], "time"] = [4_000_000_000, 600_000_000]
    data, report = read_with_report(table)
    assert [(one.reason, one.lines.tolist()) for one in report.findings] == [("a date far from all the rest", [4, 9])]
    assert data.now == table["time"].drop(3).max()


@pytest.mark.parametrize("slips", [[45] * 10, [15, 25, 35, 45, 450], [-40, 55]])
def test_several_slips_are_reported_too(slips, ratings):
    table = ratings(rows=300)
    table.loc[: len(slips) - 1, "rating"] = slips
    data, report = read_with_report(table)
    assert (data.value.min(), data.value.max(), len(report.findings[0])) == (1, 5, len(slips))


def test_rare_low_ratings_are_no_slips(ratings, triples):
    table = ratings(rows=2000, levels=(1, 8, 9, 10), shares=(0.3, 30, 30, 40))
    assert triples(read(table)) == triples(table)
