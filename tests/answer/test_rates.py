from dataclasses import replace

import pytest

from agent.answer.citations import Citations
from agent.answer.compose import compose
from agent.answer.rates import rate_notes
from tests.connectors.rates.ecb_server import EcbServer
from tests.engine.fixtures import source, table
from tests.memory import make_engine

SALES = table(
    "sales",
    "day:date amount:money2 currency:text fx:decimal4",
    "2024-03-30 100 GBP 1.25",
    "2024-04-02 100 EUR 1.1",
    "2024-04-03 100 USD -",
    "2024-04-04 100 JPY 0.007",
    "2024-04-05 100 CHF 1.1",
)
CREDIT = "Source of ecb.exchange_rates: European Central Bank."


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    """It has lost its sources, as in a bundle."""
    with EcbServer() as server:
        engine = make_engine(tmp_path_factory.mktemp("rates"), source(SALES), server.source())
        engine.query(
            "sales",
            "SELECT day, currency, convert(amount, 'USD', day) AS usd, "
            "convert(amount, 'USD', rate := fx) AS own FROM s.sales "
            "WHERE day BETWEEN '2024-03-01' AND '2024-04-30'",
        )
        engine.query(
            "totals",
            """
            SELECT sum(usd) AS total, sum(usd) FILTER (WHERE day < '2024-04-04') AS early,
                   sum(own) FILTER (WHERE currency = 'GBP') AS booked,
                   count(*) FILTER (WHERE usd > 50) AS large
            FROM sales""",
        )
        engine.query("plain", "SELECT count(*) AS converted FROM s.sales")
    return replace(engine, sources={})


def notes(engine, name, column):
    citations = Citations(engine)
    result = citations.result(name)
    citations.use(result, result.column(column))
    return list(rate_notes(citations))


def test_a_few_rates_are_listed_with_their_dates(engine):
    assert notes(engine, "totals", "early") == [
        "Converted to USD at the rates from ecb.exchange_rates: 1 EUR = 0.8551 GBP, 1 EUR = 1.0811 USD "
        "(2024-03-28); 1 EUR = 1.0749 USD (2024-04-02).",
        CREDIT,
    ]


@pytest.mark.parametrize(
    ("column", "note"),
    [
        ("total", "Converted to USD at 7 rates from ecb.exchange_rates, dated 2024-03-28 to 2024-04-05."),
        ("booked", "Converted to USD at the rate given by fx: 1 GBP = 1.25 USD."),
        (
            "large",
            "No figure needed a rate, but any amount compared in USD took one from ecb.exchange_rates.",
        ),
    ],
)
def test_the_note_is_of_the_cited_column(engine, column, note):
    said, credit = notes(engine, "totals", column)
    assert said.startswith(note)
    assert credit == CREDIT


def test_an_answer_that_converts_nothing_has_no_note(engine):
    assert notes(engine, "plain", "converted") == []


def test_an_answer_cites_its_rates_and_may_name_a_limit_from_sql_that_converts(engine):
    answer = compose("{{totals.large}} sales were over 50, of {{totals.total}} in all.", engine)

    assert CREDIT in answer.notes
    assert any(note.startswith("Converted to USD at") and "from ecb" in note for note in answer.notes)
