"""Ways to get an unsourced number into an answer, and honest answers that look like them."""

from pathlib import Path

import pytest

from agent.answer.compose import compose
from agent.errors import Refused
from tests.answer.books import QUERIES, open_books

QUESTION = "Was revenue $5m, and what if prices rose 15%?"
MORE = {
    "top_five": "SELECT customer, amount FROM books.invoices ORDER BY amount DESC LIMIT 5",
    "ageing": """
        SELECT CASE WHEN days_late <= 0 THEN 'current' WHEN days_late <= 30 THEN '1-30'
                    WHEN days_late <= 60 THEN '31-60' WHEN days_late <= 90 THEN '61-90'
                    ELSE 'over 90' END AS bucket, sum(amount) AS amount
        FROM books.invoices GROUP BY 1 ORDER BY min(days_late)""",
    "by_band": """
        SELECT sum(amount) FILTER (WHERE days_late > 30 AND days_late <= 60) AS days_31_60,
               sum(amount) FILTER (WHERE days_late > 90) AS over_90, sum(amount) AS fy2026
        FROM books.invoices""",
    "large": "SELECT sum(amount) AS amount FROM books.invoices WHERE amount > 1000",
    "one_customer": "SELECT sum(amount) AS amount FROM books.invoices WHERE customer = '3M'",
    "memos": "SELECT coalesce(memo, 'no memo') AS memo, amount FROM books.memos",
    "labelled": "SELECT customer || ' (' || invoice || ')' AS who, amount FROM books.invoices",
    "by_year": "SELECT 2026 AS year, sum(amount) AS amount FROM books.invoices",
    "by_month": "SELECT strftime(issued, '%Y-%m') AS month, sum(amount) due FROM books.invoices GROUP BY 1",
    "ranked": """
        SELECT row_number() OVER (ORDER BY amount DESC) AS rank, customer, amount
        FROM books.invoices ORDER BY rank""",
    "yearly": "SELECT sum(amount) * 12 AS arr FROM books.invoices",
    "what_if": "SELECT sum(amount) * 1.15 AS total FROM books.invoices",
    "invented": "SELECT 7000.00 AS total",
    "padded": "SELECT sum(amount) + 500 AS total FROM books.invoices",
    "worded": "SELECT '$9,000' AS amount, '4200 Customers' AS base, sum(amount) AS total FROM books.invoices",
    "suffixed": "SELECT customer || ', up 12%' AS customer, amount FROM books.invoices",
    "copied": "SELECT * FROM suffixed",
    "cast_to_text": "SELECT (sum(amount) + 500)::VARCHAR AS total FROM books.invoices",
    "united": "SELECT customer FROM books.invoices UNION ALL SELECT 9000",
    "unpivoted": 'UNPIVOT (SELECT sum(amount) AS "up 12%" FROM books.invoices) ON "up 12%"',
    "aliased": "SELECT sum(amount) AS up_12_percent FROM books.invoices",
}


def corpus(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("# ")]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return open_books(tmp_path_factory.mktemp("corpora"), queries=QUERIES | MORE)


@pytest.mark.parametrize("case", corpus("refused.txt"))
def test_an_unsourced_or_misleading_number_is_refused(engine, case):
    markdown, reason = case.replace(r"\n", "\n").split(" => ")
    with pytest.raises(Refused) as refusal:
        compose(markdown, engine, question=QUESTION)
    assert reason in str(refusal.value)


@pytest.mark.parametrize("case", corpus("honest.txt"))
def test_an_honest_answer_passes(engine, case):
    assert compose(case.replace(r"\n", "\n"), engine, question=QUESTION).blocks
