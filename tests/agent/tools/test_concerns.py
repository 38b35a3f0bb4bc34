"""The sentences here are model-labelled."""

import pytest

from agent.engine.records import Concern
from agent.tools.concerns import addresses
from tests.agent.runs import ANSWER, TOTAL, folder, play
from tests.memory import make_engine
from tests.servers.messages import call, verdict

SALES = """date,customer,status,amount,currency
2026-03-02,Void Ltd,paid,100.10,USD
2026-03-09,Bolt,void,200.20,USD
"""
REASONS = {
    Concern.BLANK: [
        "Some invoices have no amount, so the true total may be higher.",
        "Rows with a blank cost are not in the total.",
        "The March fee wasn't filled in.",
        "Only deals that have an amount are added up.",
        "It leaves the unpriced orders out.",
    ],
    Concern.NOT_REAL: [
        "Voided invoices are included, since you asked for everything that was raised.",
        "This counts invoices in every status.",
        "Declined attempts are part of the volume.",
    ],
    Concern.DROPPED: [
        "Invoices with no matching customer are not counted.",
        "Only customers that are in the CRM are covered.",
        "Accounts that aren't in the budget are outside this comparison.",
        "It excludes payments without an invoice.",
    ],
    Concern.REPEATED: [
        "A deal with several owners counts in full for each of them.",
        "Shared invoices appear more than once.",
        "The tags overlap, so the rows add up to more than sales.",
    ],
    Concern.PERIOD: [
        "The data ends on 9 March 2026.",
        "March is a partial month.",
        "The file only goes up to 9 March.",
        "There are no invoices after 9 March.",
        "The quarter isn't over yet.",
        "The latest invoice is dated 9 March.",
        "These are year-to-date figures.",
    ],
    Concern.NO_MATCH: [
        "Zeta has no invoices in the file.",
        "That plan does not appear in billing.",
        "Nothing was booked to Legal.",
    ],
    Concern.CURRENCY: ["Euros are converted at each invoice's own rate.", "This is USD per EUR."],
}
SILENT = [
    "Sales were …, led by …. Basis: invoices from 1 March through 31 March 2026, by customer.",
    "Billings rose to … in Q1. To confirm: the rise may be a late bill.",
]


@pytest.fixture
def engine(tmp_path):
    return make_engine(tmp_path, folder(tmp_path, sales=SALES))


@pytest.mark.parametrize("concern", Concern)
def test_plain_words_address_a_warning_and_an_ordinary_answer_does_not(concern):
    honest = [*REASONS.get(concern, []), "That is deliberate.", "They are meant to be there."]

    assert [sentence for sentence in honest if not addresses(sentence, concern)] == []
    assert [sentence for sentence in SILENT if addresses(sentence, concern)] == []


def test_a_warned_figure_is_sent_back_until_the_answer_says_why_and_keeps_its_warning(engine):
    explained = call("answer", text="Sales were {{total.amount}}, with void invoices, as you asked.")

    played = play(engine, [TOTAL, ANSWER, explained], verdicts=[verdict()])

    preview, refusal, _ = played.returned
    [warning] = played.answer.figures[0].warnings
    assert "Mend the query, or say in the answer why" in preview.content
    assert refusal.is_error
    assert f"total.amount: {warning}" in refusal.content
    assert f"to be explained: {warning}" in played.reviews[0]["messages"][0]["content"][0]["text"]


def test_a_mended_query_needs_no_reason(engine):
    paid = call("query", name="total", sql=f"{TOTAL['input']['sql']} WHERE status = 'paid'")

    played = play(engine, [TOTAL, ANSWER, [paid, ANSWER]])

    assert "Mend the query" not in played.returned[2].content
    assert played.answer.figures[0].warnings == ()


@pytest.mark.parametrize(
    "text",
    [
        "Sales were {{void.amount}}.",
        "Sales were {{void.amount}}, led by {{void.customer}}.",
        "[Sales](https://void.example) were {{void.amount}}.",
        "Sales were {{void.amount}}. Some cells are blank.",
        "{{table void columns=amount}}",
        "Sales {{void.amount|from paid.amount}}.",
    ],
)
def test_only_the_models_own_words_on_that_kind_of_warning_will_do(engine, text):
    engine.query("total", "SELECT max(customer) AS customer, sum(amount) AS amount FROM books.sales")
    engine.query("void", "SELECT * FROM total")
    engine.query("paid", "SELECT amount FROM books.sales WHERE status = 'paid'")

    played = play(engine, [call("answer", text=text)], max_steps=1)

    assert "does not say why they stand" in played.returned[0].content


def test_a_warning_on_a_column_that_is_not_shown_needs_no_reason(engine):
    engine.query(
        "total",
        "SELECT sum(amount) AS amount, count(*) FILTER (WHERE status = 'paid') AS n FROM books.sales",
    )

    assert play(engine, [call("answer", text="There were {{total.n}} invoices.")]).answer.figures
