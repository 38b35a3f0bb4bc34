import pytest

from agent.engine.mappings import with_mapping
from agent.engine.records import Concern
from tests.engine.fixtures import source, table
from tests.memory import make_engine

SALES = table(
    "sales",
    "id:text customer:text product:text units:integer amount:money2 day:date",
    "s1 ann tea 1 10 2024-01-05",
    "s2 bob tea 2 20 2024-01-20",
    "s3 zed jam 3 40 2024-02-10",
    "s4 - tea 4 80 2024-02-25",
)
CUSTOMERS = table("customers", "name:text region:text", "ann north", "bob south", "cy south")
PRICES = table("prices", "item:text price:money2", "tea 3", "jam 5", "oil 7")
TAGS = table("tags", "who:text tag:text", "ann new", "ann big", "bob new")
JOINED = "s.sales JOIN s.customers ON name = customer"


@pytest.fixture
def engine(tmp_path):
    return make_engine(tmp_path, source(SALES, CUSTOMERS, PRICES, TAGS, pushdown=False))


@pytest.mark.parametrize(
    ("sql", "lost"),
    [
        (f"SELECT sum(amount) FROM {JOINED}", 2),
        (f"SELECT avg(amount) FROM {JOINED} GROUP BY region", 2),
        (f"SELECT count(*) FROM {JOINED}", 2),
        ("SELECT sum(amount) FROM s.customers JOIN s.sales ON name = customer", 2),
        ("SELECT sum(amount) FROM s.sales, s.customers WHERE name = customer", 2),
        (f"SELECT sum(amount) FROM {JOINED} WHERE region = 'south'", 2),
        (f"SELECT sum(amount) FROM {JOINED} WHERE units < 4", 1),
        (f"SELECT sum(amount) FILTER (WHERE product = 'tea') FROM {JOINED}", 1),
        (f"SELECT sum(if(product = 'tea', amount, 0)) FROM {JOINED}", 1),
        (f"WITH j AS (SELECT amount * 2 AS x, units FROM {JOINED}) SELECT sum(x) FROM j WHERE units > 3", 1),
        (f"SELECT sum(amount) OVER () FROM {JOINED}", 2),
        (f"SELECT sum(units * price) FROM {JOINED} JOIN s.prices ON item = product", 2),
        ("SELECT sum(units * price) FROM s.sales JOIN (FROM s.prices WHERE price < 4) ON item = product", 1),
        ("SELECT sum(units * price) FROM (FROM s.prices WHERE price > 4) JOIN s.sales ON item = product", 3),
        ("SELECT sum(amount) FROM s.sales JOIN (VALUES ('tea')) AS kinds(product) USING (product)", 1),
    ],
)
def test_rows_that_an_inner_join_keeps_out_of_a_total_are_counted(engine, sql, lost):
    result = engine.query("r", sql)

    assert f"leaves out {lost} row(s) of s.sales that an inner join could not match" in result.warnings[0]
    assert set(result.concerns.values()) == {Concern.DROPPED}


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(amount) FROM s.sales LEFT JOIN s.customers ON name = customer",
        "SELECT sum(amount) FROM s.sales SEMI JOIN s.customers ON name = customer",
        "SELECT sum(amount) FROM s.sales WHERE customer IN (SELECT name FROM s.customers)",
        f"SELECT sum(amount) FROM {JOINED} WHERE day < '2024-02-01'",
        f"SELECT sum(amount) FROM {JOINED} AND units <= 2",
        "SELECT sum(units * price) FROM s.sales JOIN s.prices ON item = product",
        "SELECT count(*) FROM s.prices JOIN s.sales ON item = product",
        "SELECT sum(amount) FROM s.sales JOIN (FROM s.customers WHERE region = 'north') ON name = customer",
        "SELECT region, sum(amount) FROM s.sales JOIN (FROM s.customers ORDER BY name LIMIT 1) "
        "ON name = customer GROUP BY ALL",
        "SELECT name, (SELECT sum(amount) FROM s.sales WHERE customer = name) FROM s.customers",
        f"SELECT id, amount FROM {JOINED}",
        "SELECT sum(amount) FROM s.sales, (SELECT 'tea' AS wanted) WHERE product = wanted",
    ],
)
def test_a_join_that_loses_nothing_or_means_to_choose_rows_raises_no_alarm(engine, sql):
    assert engine.query("r", sql).warnings == ()


def test_a_list_that_a_join_shortened_warns_once_it_is_totalled(engine):
    engine.query("listed", f"SELECT region, amount FROM {JOINED}")
    engine.query("copied", "SELECT amount * 2 AS doubled FROM listed")

    [warning] = engine.query("r", "SELECT sum(doubled) FROM copied").warnings

    assert warning.startswith("sum(doubled) leaves out 2 row(s) of s.sales")


def test_a_filter_that_went_to_the_vendor_is_not_taken_for_a_missing_match(tmp_path):
    engine = make_engine(tmp_path, source(SALES, CUSTOMERS))

    result = engine.query("r", f"SELECT sum(amount) FROM {JOINED} WHERE region = 'south' AND units <= 2")

    assert result.warnings == ()


def test_a_mapping_whose_join_loses_rows_is_warned_of(engine):
    sql = f"SELECT id AS invoice_id, day AS date, amount, 'USD' AS currency, region FROM {JOINED}"
    mapped = with_mapping(engine, "s", "settlements", sql)

    [warning] = mapped.query("r", "SELECT sum(amount) FROM s.settlements", made_by="a_blueprint").warnings

    assert "leaves out 2 row(s) of s.sales" in warning


def test_a_repeat_and_a_loss_that_leave_the_count_as_it_was_are_both_found(engine):
    result = engine.query(
        "r", "SELECT sum(amount) FROM s.sales JOIN s.tags ON who = customer WHERE units < 4"
    )

    assert set(result.concerns.values()) == {Concern.DROPPED, Concern.REPEATED}


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT customer, x FROM totals ORDER BY 1", [True, False, False, False]),
        ("SELECT customer, x * 12 FROM totals ORDER BY x", [False, False, False, True]),
        ("SELECT customer, x FROM totals WHERE customer > 'b' ORDER BY 1", [False, False]),
        ("SELECT customer, x / sum(x) OVER () FROM totals", [True] * 4),
        ("SELECT customer, x - (SELECT max(x) FROM totals) FROM totals", [True] * 4),
        ("SELECT customer, x FROM totals ORDER BY x LIMIT 2", [True] * 2),
    ],
)
@pytest.mark.parametrize("stored", [False, True])
def test_a_warning_is_on_the_cells_that_it_can_have_swayed(engine, sql, rows, stored):
    totals = """SELECT customer, sum(if(customer = 'ann', 100, 1) * amount) AS x
                FROM s.sales LEFT JOIN s.tags ON who = customer GROUP BY ALL"""
    engine.query("totals", totals)

    result = engine.query("r", sql if stored else f"WITH totals AS ({totals}) {sql}")

    assert [bool(result.columns[1].warnings_at(n + 1)) for n in range(result.row_count)] == rows


TAGGED = "s.sales LEFT JOIN s.tags ON who = customer"


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(
    "groups",
    [
        f"SELECT tag, sum(amount) AS x FROM {TAGGED} GROUP BY tag",
        f"SELECT id, tag, max(amount) AS x FROM {TAGGED} GROUP BY ALL",
        f"SELECT DISTINCT id, tag, amount AS x FROM {TAGGED}",
    ],
)
def test_a_total_of_groups_that_share_a_record_is_warned_of(engine, groups, stored):
    assert engine.query("groups", groups).warnings == ()
    start = "" if stored else f"WITH groups AS ({groups}) "

    total = engine.query("r", f"{start}SELECT sum(x), avg(x), sum(x) FILTER (tag = 'new') FROM groups")

    assert [len(column.warnings) for column in total.columns] == [1, 0, 0]
    assert set(total.concerns.values()) == {Concern.REPEATED}


def test_an_amount_that_is_taken_once_again_after_a_join_raises_no_alarm(engine):
    once = f"SELECT id, amount, count(tag) FROM {TAGGED} GROUP BY ALL"

    assert engine.query("r", f"SELECT sum(amount) FROM ({once})").warnings == ()


def test_a_repeat_under_a_rollup_is_on_its_own_group_and_on_the_total(engine):
    result = engine.query("r", f"SELECT customer, sum(amount) FROM {TAGGED} GROUP BY ROLLUP (customer)")

    assert list(result.columns[1].warned_rows.values()) == [(1, 5)]


@pytest.mark.parametrize(
    "earlier",
    ["SELECT name FROM s.customers ORDER BY name LIMIT 1", "FROM s.customers WHERE region = 'north'"],
)
def test_a_join_to_an_earlier_top_n_or_filtered_list_is_taken_as_meant(engine, earlier):
    engine.query("chosen", earlier)

    assert engine.query("r", "SELECT sum(amount) FROM s.sales JOIN chosen ON name = customer").warnings == ()


@pytest.mark.parametrize(
    "rows",
    [
        "s.actual JOIN s.budget USING (dept, year) WHERE actual.year = 2024",
        "(FROM s.actual WHERE year = 2024) JOIN s.budget USING (dept, year)",
    ],
)
def test_a_year_chosen_on_one_side_of_a_join_is_chosen_on_both(tmp_path, rows):
    actual = table("actual", "dept:text year:integer spent:money2", "it 2023 1", "it 2024 2")
    budget = table("budget", "dept:text year:integer planned:money2", "it 2023 4", "it 2024 8", "hr 2024 16")
    engine = make_engine(tmp_path, source(actual, budget, pushdown=False))

    [warning] = engine.query("r", f"SELECT sum(spent), sum(planned) FROM {rows}").warnings

    assert warning.startswith("sum(planned) leaves out 1 row(s)")


@pytest.mark.parametrize(
    ("test", "warns"),
    [
        ("region <> 'north'", True),
        ("lower(region) NOT IN ('north')", True),
        ("region <> 'north' OR region IS NULL", False),
        ("coalesce(region, '') <> 'north'", False),
        ("region = 'south'", False),
    ],
)
def test_an_exclusion_after_a_left_join_drops_the_unmatched_rows_too(engine, test, warns):
    sql = f"SELECT sum(amount) FROM s.sales LEFT JOIN s.customers ON name = customer WHERE {test}"

    assert ["leaves out 2 row(s)" in text for text in engine.query("r", sql).warnings] == [True] * warns


def test_a_count_of_the_first_tables_rows_that_a_join_repeats_is_warned_of(engine):
    result = engine.query("r", f"SELECT count(id), count(DISTINCT id), count(tag), count(*) FROM {TAGGED}")

    assert [len(column.warnings) for column in result.columns] == [1, 0, 0, 0]
    assert "up to 2 times in count(id)" in result.warnings[0]
