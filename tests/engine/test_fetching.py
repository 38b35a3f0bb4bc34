from datetime import timedelta
from decimal import Decimal

import pytest

from agent.errors import Refused
from connectors.core.errors import SourceError
from connectors.core.pages import Page, to_arrow
from connectors.core.tables import View
from tests.engine.fixtures import source, table, values
from tests.memory import MemoryFetches, make_engine

TOTAL = "SELECT sum(amount) FROM s.invoices"


@pytest.fixture
def billing():
    invoices = table(
        "invoices",
        "id:text status:text made:timestamp amount:money2",
        "a paid 2024-02-29T23:30 10",
        "b open 2024-03-15T12:00 20",
    )
    unpaid = View("unpaid", "", "SELECT id, made::DATE AS day, amount FROM invoices WHERE status = 'open'")
    return source(invoices, views=[unpaid])


MARCH = ["made < 2024-04-01T00:00:00+02:00", "made >= 2024-03-01T00:00:00+01:00"]


@pytest.mark.parametrize(
    ("sql", "sent"),
    [
        (f"{TOTAL} WHERE made >= '2024-03-01' AND made < DATE '2024-03-01' + INTERVAL 1 MONTH", MARCH),
        (f"{TOTAL} WHERE date_trunc('month', made) = DATE '2024-03-01'", MARCH),
        (f"{TOTAL} WHERE made::DATE BETWEEN '2024-03-01' AND '2024-03-31'", MARCH),
        (f"{TOTAL} WHERE year(made) > 2023", ["made >= 2024-01-01T00:00:00+01:00"]),
        (f"{TOTAL} WHERE id IN (SELECT id FROM earlier)", ["id in (a, z)"]),
        ("SELECT * FROM s.unpaid WHERE strftime(day, '%Y-%m') = '2024-03'", [*MARCH, "status = open"]),
        (f"{TOTAL} WHERE status = 'paid' OR id = 'b'", []),
        (f"SELECT ({TOTAL} WHERE status = 'paid') / ({TOTAL})", []),
        ("SELECT * FROM (SELECT *, lag(amount) OVER (ORDER BY made) FROM s.invoices) WHERE id = 'b'", []),
    ],
)
def test_a_table_is_fetched_once_with_the_filters_that_are_certain(tmp_path, billing, sql, sent):
    engine = make_engine(tmp_path, billing, time_zone="Europe/Berlin")
    engine.query("earlier", "SELECT 'z' AS id UNION ALL SELECT 'a'")

    engine.query("r", sql)

    assert billing.connector.asked == [("invoices", sent)]


def test_fresh_evidence_that_covers_a_query_is_reused_by_another_run(tmp_path, billing):
    stored = []

    def ask(sql):
        return values(make_engine(tmp_path, billing, fetches=MemoryFetches(stored)), sql)

    ask(f"{TOTAL} WHERE made >= '2024-02-01'")
    assert ask(f"{TOTAL} WHERE made >= '2024-03-01'") == [(20,)]
    assert len(billing.connector.asked) == 1

    ask(TOTAL)
    assert len(billing.connector.asked) == 2

    billing.connector.clock += timedelta(seconds=billing.freshness)
    ask(TOTAL)
    assert len(billing.connector.asked) == 3


def test_a_run_sees_one_version_of_a_record(tmp_path, billing):
    engine = make_engine(tmp_path, billing)
    assert values(engine, f"{TOTAL} WHERE status = 'open'") == [(20,)]

    billing.connector.held["invoices"][1][1]["amount"] = Decimal(25)

    assert values(engine, TOTAL) == [(30,)]
    assert values(make_engine(tmp_path, billing), TOTAL) == [(35,)]


@pytest.mark.parametrize(
    ("cursors", "cause"),
    [([], "before its last page"), (["more"], "before its last page"), (["more", None], "a record twice")],
)
def test_a_fetch_is_whole_or_an_error(tmp_path, billing, cursors, cause):
    rows = to_arrow(*billing.connector.held["invoices"])
    billing.connector.fetch = lambda *_: (Page(rows, cursor) for cursor in cursors)
    engine = make_engine(tmp_path, billing)

    with pytest.raises(SourceError, match=cause):
        engine.query("r", TOTAL)

    assert engine.fetches.stored == []


def test_altered_evidence_gives_no_trace_and_is_fetched_again(tmp_path, billing):
    engine = make_engine(tmp_path, billing)
    result = engine.query("r", f"SELECT ({TOTAL}) AS total")
    [fetch] = engine.fetches_beneath(result)
    engine.files.path(fetch.evidence).write_bytes(b"altered")

    with pytest.raises(Refused, match="was altered"):
        engine.trace(result, 1, "total")
    assert values(engine, TOTAL) == [(30,)]


def test_a_result_knows_the_sources_beneath_it_through_earlier_results(tmp_path, billing):
    bank = source(table("lines", "amount:money2", "5"), name="bank")
    engine = make_engine(tmp_path, billing, bank, source(name="unused"))
    engine.query("billed", f"SELECT ({TOTAL}) AS total")

    assert engine.query("r", "SELECT total - amount FROM billed, bank.lines").sources == ("bank", "s")
