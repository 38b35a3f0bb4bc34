"""What a trace says at one level, and the filters that it shows."""

# ruff: noqa: E501

from datetime import date

import pytest

from agent.engine.working import Part
from tests.engine.fixtures import source, table
from tests.engine.test_lineage import engine  # noqa: F401
from tests.memory import make_engine


@pytest.fixture
def opened(engine):  # noqa: F811
    traces = []

    def open(sql, row=1, **options):
        traces.append(engine.trace(engine.query("r", sql, **options), row, "x"))
        return traces[-1]

    yield open
    for trace in traces:
        trace.__exit__()


def equation(trace):
    pieces = trace.working().equation
    names = "".join(p.label if isinstance(p, Part) else p for p in pieces)
    return names + " = " + "".join(str(p.cell.value) if isinstance(p, Part) else p for p in pieces)


def filters(trace):
    return [str(one) + "".join(f" for {name}" for name in one.only_for) for one in trace.basis().conditions]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("(amount - cost) / amount", "(amount − cost) ÷ amount = (10.00 − 4.00) ÷ 10.00"),
        ("amount - (cost - 1) + cost * 2", "amount − (cost − 1) + cost × 2 = 10.00 − (4.00 − 1) + 4.00 × 2"),
        ("amount / (cost * 12)", "amount ÷ (cost × 12) = 10.00 ÷ (4.00 × 12)"),
        ("-(amount + cost)", "−(amount + cost) = −(10.00 + 4.00)"),
        ("round(100 * cost / nullif(amount, 0), 1)", "round(100 × cost ÷ amount, 1) = round(100 × 4.00 ÷ 10.00, 1)"),
        ("2 * CASE WHEN cost > 0 THEN amount - cost END", "2 × (amount − cost) = 2 × (10.00 − 4.00)"),
        ("greatest(cost, amount)", "greatest(cost, amount) = greatest(4.00, 10.00)"),
        ("date_diff('day', day, $end)", "date_diff('day', day, DATE '2024-03-01') = date_diff('day', 2024-01-10, DATE '2024-03-01')"),
        ("avg(amount)", "sum(amount) ÷ count(amount) = 40.00 ÷ 5"),
    ],
)  # fmt: skip
def test_a_formula_is_written_with_its_values_in_place(opened, formula, expected):
    assert (
        equation(opened(f"SELECT {formula} AS x FROM s.sales", parameters={"end": date(2024, 3, 1)}))
        == expected
    )


def test_a_case_says_which_tests_it_made_and_opens_the_values_that_they_read(opened):
    sql = "SELECT CASE WHEN cost > 9 THEN 0 WHEN status = 'paid' THEN amount WHEN true THEN 1 END AS x FROM s.sales"
    trace = opened(sql, row=4)

    reasons = trace.working().reasons

    assert [(r.test, r.outcome, [p.cell.value for p in r.parts]) for r in reasons] == [
        ("cost > 9", None, [None]),
        ("status = 'paid'", True, ["paid"]),
    ]
    assert equation(trace) == "amount = 20.00"
    assert trace.open(reasons[1].parts[0].index).working().formula == "status of sales:4"


@pytest.mark.parametrize(
    ("formula", "row", "how", "label"),
    [
        ("min(amount)", 1, "the row with the lowest amount", "a, 2024-02-10 · sales:2"),
        ("max(amount)", 1, "the row with the highest amount, which 2 rows share. The first", "b, 2024-02-11 · sales:3"),
        ("arg_max(amount, day)", 1, "the first row, in order of day descending", "b, 2024-04-20 · sales:5"),
        ("lag(amount) OVER (ORDER BY day)", 5, "the row before this one, in order of day", "c, 2024-04-12 · sales:4"),
    ],
)  # fmt: skip
def test_a_pick_names_its_row(opened, formula, row, how, label):
    working = opened(f"SELECT {formula} AS x FROM s.sales", row).working()

    assert (working.how, working.picked.label) == (f"Taken from {how}", label)


def test_a_median_names_its_two_middle_rows(opened):
    trace = opened("SELECT median(cost) AS x FROM s.sales")

    assert equation(trace) == "(lower middle cost + upper middle cost) ÷ 2 = (2.00 + 4.00) ÷ 2"
    assert [trace.open(side).working().picked.label[-7:] for side in (0, 1)] == ["sales:5", "sales:1"]


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ("SELECT sum(amount) AS v FROM s.sales GROUP BY date_trunc('quarter', day)", ["2024-04-01", "2024-01-01"]),
        ("SELECT 'Billed' AS kind, sum(amount) AS v FROM s.sales UNION ALL SELECT 'Paid', sum(paid) FROM s.cash", ["Billed", "Paid"]),
        ("SELECT sum(amount) AS v FROM s.sales UNION ALL SELECT sum(paid) FROM s.cash", ["sum(amount)", "sum(paid)"]),
        ("SELECT sum(amount) AS v FROM s.sales LEFT JOIN s.regions USING (customer) GROUP BY region", ["west", "east", "No region"]),
        ("SELECT amount AS v FROM s.settlements", ["b, 2024-03-01 · cash:3", "a, 2024-01-20 · cash:1"]),
    ],
)  # fmt: skip
def test_a_term_is_known_by_more_than_its_place(opened, rows, labels):
    assert [part.label for part in opened(f"SELECT sum(v) AS x FROM ({rows})").working().parts] == labels


@pytest.mark.parametrize(("second", "label"), [("invoice_date", "a, 2024-02-02 · t:1"), ("due", "a · t:1")])
def test_of_several_dates_only_the_records_own_labels_it(tmp_path, second, label):
    rows = table("t", f"customer:text joined:date {second}:date amount:money2", "a 2020-01-01 2024-02-02 5")
    own = make_engine(tmp_path, source(rows))

    with own.trace(own.query("r", "SELECT sum(amount) AS x FROM s.t"), 1, "x") as trace:
        assert trace.part(0).label == label


TWO = "SELECT 'in' AS kind, sum(amount) AS x FROM s.sales WHERE cost > 1 UNION ALL SELECT 'out', sum(paid) FROM s.cash WHERE paid > 4"


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT sum(amount) AS x FROM s.sales /* note */ WHERE day < $end -- note\n AND status NOT IN ('$end') AND cost IS NOT NULL AND day < current_date",
         ["WHERE day < DATE '2024-03-01' AND status NOT IN ('$end') AND cost IS NOT NULL AND day < DATE '2026-06-15'"]),
        ("SELECT sum(amount) AS x FROM s.sales GROUP BY customer HAVING count(*) > 1 ORDER BY x DESC LIMIT 1",
         ["HAVING count(*) > 1", "ORDER BY sum(amount) DESC LIMIT 1", "GROUP customer = 'b'"]),
        ("SELECT amount AS x FROM s.sales QUALIFY rank() OVER (ORDER BY day) = 1", ["QUALIFY rank() OVER (ORDER BY day) = 1"]),
        ("SELECT sum(amount) FILTER (WHERE cost > 1) AS x, sum(amount) FILTER (WHERE cost > 2) FROM s.sales", ["FILTER (WHERE cost > 1)"]),
        ("SELECT sum(CASE status WHEN 'paid' THEN amount ELSE 0 END) AS x FROM s.sales", ["CASE WHEN status = 'paid'"]),
        ("SELECT sum(v) AS x FROM (SELECT CASE WHEN cost > 4 THEN NULL ELSE amount END AS v FROM s.sales)", ["CASE WHEN (cost > 4) IS NOT TRUE"]),
        ("SELECT sum(CASE WHEN cost > 4 THEN cost ELSE amount END) AS x FROM s.sales", []),
        ("SELECT sum(amount) FILTER (WHERE cost > 1) / sum(amount) AS x FROM s.sales WHERE amount > 0",
         ["WHERE amount > 0", "FILTER (WHERE cost > 1) for sum(amount) FILTER(WHERE cost > 1)"]),
        ("SELECT sum(amount) / (SELECT sum(paid) FROM s.cash) AS x FROM s.sales WHERE amount > 0", ["WHERE amount > 0 for sum(amount)"]),
        ("WITH a AS (SELECT sum(amount) AS v FROM s.sales WHERE cost > 1), b AS (SELECT sum(amount) AS v FROM s.sales WHERE cost > 2) SELECT a.v - b.v AS x FROM a, b",
         ["WHERE cost > 1 for a.v", "WHERE cost > 2 for b.v"]),
        ("SELECT sum(amount) AS x FROM s.sales JOIN s.regions r ON r.customer = sales.customer AND region = 'east'",
         ["JOIN s.regions AS r ON r.customer = sales.customer AND region = 'east'"]),
        ("SELECT amount AS x, share FROM s.sales LEFT JOIN (FROM s.regions WHERE share < 1) USING (customer)", []),
        ("WITH few AS (FROM s.cash WHERE paid > 9) SELECT sum(amount) AS x FROM s.sales WHERE customer IN (SELECT customer FROM few WHERE paid < 99)",
         ["WHERE paid > 9", "WHERE customer IN (SELECT customer FROM few WHERE paid < 99)"]),
        (TWO, ["WHERE cost > 1"]),
        (f"SELECT sum(x) AS x FROM ({TWO}) WHERE kind = 'out'", ["WHERE paid > 4", "WHERE kind = 'out'"]),
        (f"WITH t AS ({TWO}) SELECT sum(a.x + b.x) AS x FROM t a, t b WHERE a.kind = 'in' AND b.kind = 'out'",
         ["WHERE cost > 1", "WHERE paid > 4", "WHERE a.kind = 'in' AND b.kind = 'out'"]),
        (f"SELECT x FROM (SELECT kind, lag(x) OVER (ORDER BY kind) AS x FROM ({TWO})) WHERE kind = 'out'",
         ["WHERE cost > 1", "WHERE paid > 4", "WHERE kind = 'out'"]),
        ("SELECT sum(owed) AS x FROM owing WHERE owed < 0", ["JOIN received USING (customer)", "WHERE owed < 0"]),
        ("SELECT coalesce(sum(amount) FILTER (WHERE cost > 9), 0) AS x FROM s.sales", ["FILTER (WHERE cost > 9)"]),
    ],
)  # fmt: skip
def test_a_cell_shows_the_filters_that_bear_on_it_and_no_others(opened, sql, expected):
    assert filters(opened(sql, parameters={"end": date(2024, 3, 1)})) == expected


def test_a_filter_on_a_computed_column_gives_its_formula(opened):
    sql = (
        "SELECT amount AS x FROM (SELECT *, rank() OVER (ORDER BY day) AS place FROM s.sales) WHERE place = 1"
    )

    [condition] = opened(sql).basis().conditions

    assert condition.meanings == (("place", "rank() OVER (ORDER BY day)"),)


@pytest.mark.parametrize(
    "absence",
    [
        "ANTI JOIN s.cash USING (customer)",
        "WHERE NOT EXISTS (SELECT 1 FROM s.cash WHERE cash.customer = sales.customer)",
        "WHERE customer NOT IN (SELECT customer FROM s.cash)",
        "LEFT JOIN s.cash USING (customer) WHERE paid IS NULL",
    ],
)
def test_an_absence_names_the_evidence_that_was_searched(opened, absence):
    basis = opened(f"SELECT sum(amount) AS x FROM s.sales {absence}").basis()

    assert [table for one in basis.conditions for table in one.searched] == ["s.cash"]
    assert {(fetch.table, fetch.row_count) for fetch in basis.fetches} == {("sales", 5), ("cash", 3)}


def test_each_level_says_who_wrote_it(engine, opened):  # noqa: F811
    engine.query("method", "SELECT sum(amount) AS total FROM s.settlements", made_by="cash_flow")
    trace = opened("SELECT total * 12 AS x FROM method")
    levels = [trace, trace.open(0), trace.open(0).open(0)]

    assert [str(maker) for maker in trace.basis().makers] == [
        "SQL written by the model",
        "the blueprint cash_flow",
        "the mapping s.settlements",
    ]
    assert [level.working().maker.kind for level in levels] == ["model", "blueprint", "mapping"]
    assert levels[1].working().handed_on == "method[1].total"
    assert [(str(one), one.maker.kind) for one in trace.basis().conditions] == [("WHERE paid > 4", "mapping")]
    assert opened("SELECT margin AS x FROM s.margins").working().maker.name == "s.margins"
