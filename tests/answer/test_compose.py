import re
from datetime import timedelta
from decimal import Decimal

import pytest

from agent.answer.compose import MAX_CHARACTERS, compose, literal
from agent.answer.document import Answer, Check, Prose, Span
from agent.errors import Refused
from agent.storage import dump, load
from tests.answer.books import open_books


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return open_books(tmp_path_factory.mktemp("compose"))


def said(markdown, engine, **options):
    """The first paragraph, as a terminal shows it."""
    return compose(markdown, engine, **options).text.split("\n\n")[0]


def refusal(markdown, engine, **options):
    with pytest.raises(Refused) as refused:
        compose(markdown, engine, **options)
    return str(refused.value)


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("{{billed.total}}", "$7,000.00"),
        ("{{ billed.Invoices }}", "6"),
        ("{{owed[2].customer}} owes {{owed[2].amount}}", "Five Guys owes $1,500.50"),
        ('{{owed[department="Sales", customer=Five Guys].amount}}', "$1,500.50"),
        ("{{owed[customer='acme'].amount}}", "$49.25"),
        ("{{bridge[movement=churn].amount}}", "−$400.00"),
        ("{{bridge[movement=churn].amount|abs|places 0}}", "$400"),
        ("{{billed.total | compact}}", "$7K"),
        ("{{late.share}}", "0.62"),
        ("{{late.share|percent}}", "62.1%"),
        ("{{late.share|percent|places 3}}", "62.143%"),
        ("{{bridge[movement=churn].amount|change}}", "fell by $400.00"),
        ("{{bridge[movement=new].amount|change}}", "rose by $250.00"),
        ("{{bridge[movement=fx].amount|change}}", "did not change"),
        ("fell by {{bridge[movement=churn].amount}}", "fell by $400.00"),
        ("{{bridge[6].amount|from bridge[1].amount}}", "fell by $300.00"),
        ("{{bridge[1].amount|from bridge[6].amount|places 0}}", "rose by $300"),
        ("{{billed.total|from late.amount}}", "rose by $2,650.00"),
        ("{{bridge[movement=churn].amount|from bridge[movement=contraction].amount}}", "rose by $250.00"),
        ("{{bridge[movement=churn].amount|from bridge[movement=fx].amount}}", "rose by $400.00"),
        ("{{bridge[movement=churn].amount|from bridge[movement=new].amount}}", "fell by $650.00"),
        ("{{variance[key=Revenue].variance|variance}}", "under budget by $150.00"),
        ("{{variance[key=Services].variance|variance}}", "over budget by $30.00"),
        ("{{variance[key=Hosting].variance|variance}}", "under budget by $175.00"),
        ("{{variance[key=Travel].variance|variance}}", "over budget by $60.00"),
        ("{{variance[key=Legal].variance|variance}}", "over budget by $40.00"),
        ("{{variance[key=Rent].variance|variance}}", "on budget"),
        ("{{bridge[movement=churn].amount|variance}}", "unfavourable to budget by $400.00"),
        ("{{variance[key=Legal].budget}}", "n/a"),
        ("{{list owed.customer}}", "3M, Five Guys, Studio 54, Globex, Initech and Acme"),
        ("{{list owed.customer limit=2}}", "3M, Five Guys and others"),
    ],
)
def test_a_reference_shows_its_cell(engine, markdown, text):
    assert said(markdown, engine) == text


def test_a_percentage_is_not_multiplied_again_and_its_change_is_in_points(engine):
    engine.query(
        "used", "SELECT line, 100 * actual / budget AS pct, actual / budget AS ratio FROM books.plan"
    )

    assert said("{{used[line=Travel].pct|percent}}", engine) == "160.0%"
    assert said("{{used[line=Travel].pct|from used[line=Hosting].pct}}", engine) == "rose by 85.0 points"
    assert said("{{used[line=Rent].ratio|from used[line=Travel].ratio|percent}}", engine) == (
        "fell by 60.0 points"
    )


def test_a_row_can_be_keyed_by_a_number_a_day_or_a_month(engine):
    engine.query(
        "months",
        "SELECT year(issued) AS year, date_trunc('month', issued)::DATE AS month, sum(amount) AS amount "
        "FROM books.invoices GROUP BY 1, 2",
    )

    answer = compose(
        "{{months[year=2026, month=2026-02].amount}} in {{months[month=2026-03-01].year}}", engine
    )

    assert answer.text.startswith("$499.50 in 2026\n")
    assert len(answer.figures) == 1


@pytest.mark.parametrize(
    ("markdown", "advice"),
    [
        ("{{billed.sum}}", "Its columns are total, invoices"),
        ("{{owed.amount}}", "has 6 rows. Choose one"),
        ("{{owed[0].amount}}", "count from 1 to 6"),
        ("{{owed[7].amount}}", "count from 1 to 6"),
        ("{{owed[customer=Hooli].amount}}", "The values are '3M', 'Five Guys'"),
        ("{{owed[department=Sales].amount}}", "3 rows of owed have those keys"),
        ("{{unordered[1].amount}}", "no ORDER BY"),
        ("{{nothing.amount}}", "has no rows"),
        ("{{billed.total|round}}", "They are abs, compact"),
        ("{{billed.total|percent}}", "is an amount of money"),
        ("{{billed.total|change|variance}}", "Keep one"),
        ("{{billed.total|from billed.invoices}}", "not of one kind"),
        ("{{owed[1].customer|abs}}", "takes no filter"),
        ("{{owed[1].customer|change}}", "is not an amount"),
        ("{{variance[key=Rent].actual|variance}}", "the gap between"),
        ("{{receipts[payer=Acme].amount|from receipts[payer=Kobe].amount}}", "currenc"),
        ("{{billed.total", "is not closed"),
        ("{{}}", "a result's name"),
        ("{{missing.total}}", "missing"),
        ("| a |\n|---|\n| {{table owed}} |", "its own line"),
        ("&#xF0000; {{billed.total}}", "private-use"),
        ("  \n", "is empty"),
        ("a" * (MAX_CHARACTERS + 1), "at most 20,000 characters"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_reference_says_how_to_mend_it(engine, markdown, advice):
    if "unordered" not in engine.results.names():
        engine.query("unordered", "SELECT amount FROM books.invoices")
        engine.query("nothing", "SELECT amount FROM books.invoices WHERE amount < 0")
        engine.query("receipts", "SELECT payer, amount FROM books.receipts")
    assert advice in refusal(markdown, engine)


def test_every_problem_is_reported_at_once(engine):
    message = refusal("{{billed.sum}} is $7,000.\n\n{{table owed columns=who}}", engine)

    assert len(re.findall("^- ", message, re.MULTILINE)) == 3


def test_figures_are_in_reading_order_and_keep_their_cells_own_value(engine):
    markdown = (
        "{{bridge[4].amount|abs}} from {{owed[1].customer}}\n{{table owed limit=1}}\n{{billed.invoices}}"
    )

    answer = compose(markdown, engine)

    assert [(f.id, f.value, f.display, f.result, f.row, f.column) for f in answer.figures] == [
        ("f1", Decimal("-400.00"), "$400.00", "bridge", 4, "amount"),
        ("f2", Decimal("4200.00"), "$4,200.00", "owed", 1, "amount"),
        ("f3", Decimal(6), "6", "billed", 1, "invoices"),
    ]
    assert set(answer.results) == {"bridge", "owed", "billed"}
    assert load(Answer, dump(answer)) == answer == compose(markdown, engine)


def test_a_difference_opens_to_the_two_records_beneath_it(engine):
    [figure] = compose("{{bridge[6].amount|from bridge[1].amount}}", engine).figures

    with engine.trace(engine.results.get(figure.result_id), figure.row, figure.column) as trace:
        assert {record.record for record in trace.records()} == {"movements.csv:2", "movements.csv:7"}
    assert figure.value == Decimal("-300.00")


def test_markdown_becomes_blocks_without_markup(engine):
    answer = compose("# Billed\n\n**It is {{billed.total}}**, *so far*.\n\n1. `a`\n   - b\n2. c", engine)

    assert answer.blocks == (
        Prose((Span("Billed"),), "heading"),
        Prose(
            (
                Span("It is ", style="strong"),
                Span("$7,000.00", "f1", "strong"),
                Span(", "),
                Span("so far", style="emphasis"),
                Span("."),
            )
        ),
        Prose((Span("a", style="code"),), "item", 0, 1),
        Prose((Span("b"),), "item", 1),
        Prose((Span("c"),), "item", 0, 2),
    )


def test_a_markdown_table_may_hold_references_with_filters(engine):
    [grid] = compose("| What | Size |\n|---|--:|\n| Churn | {{bridge[4].amount|abs}} |", engine).blocks

    assert [heading.numeric for heading in grid.headings] == [False, True]
    assert grid.rows[0].cells == ((Span("Churn"),), (Span("$400.00", "f1"),))


def test_links_and_images_leave_only_their_words(engine):
    text = said("[See](https://example.com/a) ![this](https://example.com/b.png) <script>x</script>", engine)

    assert text == "See this <script>x</script>"


def test_a_sources_text_is_neither_markdown_nor_a_reference(engine):
    engine.query("memo", "SELECT memo FROM books.memos WHERE amount < 15")

    answer = compose("{{memo.memo}}", engine)

    assert answer.blocks[0].spans == (
        Span("**Paid** {{billed.total}} [here](https://example.com) <b>now</b>"),
    )
    assert not answer.figures


@pytest.mark.parametrize(
    "text",
    ["{{billed.total}}", "# a *b* _c_ `d` [e](f) <g> &amp; \\", "1. a | b", "- {{{x}}}", "\\{{table owed}}"],
)
def test_literal_text_is_shown_as_it_is(engine, text):
    assert compose(literal(text), engine, by_model=False).blocks == (Prose((Span(text),)),)


def test_text_cannot_drive_a_terminal_or_reverse_a_figure(engine):
    assert said("a\x1b[Jb \u202e{{billed.total}}", engine) == "a[Jb $7,000.00"


def test_a_blueprint_may_type_numbers(engine):
    assert said("Both are over 45 days.", engine, by_model=False) == "Both are over 45 days."


def test_a_number_from_the_question_is_marked_as_asked(engine):
    engine.query("cut", "SELECT sum(amount) * 0.85 AS total FROM books.invoices")

    answer = compose("A cut of 15% leaves {{cut.total}}.", engine, question="What if we cut prices 15%?")

    assert Span("15%", style="assumption") in answer.blocks[0].spans
    assert answer.text.startswith("A cut of 15% (as asked) leaves $5,950.00.")
    assert "Assumed, as asked: 15%." in answer.notes
    assert "the constant 0.85" in refusal("{{cut.total}}", engine, question="What if we cut prices 20%?")


@pytest.mark.parametrize("typed", ["$2,026", "$4,000", "1 more"])
def test_a_year_or_an_id_in_the_question_is_no_amount(engine, typed):
    question = "Which one went to account 4000 in March 2026?"

    assert "is typed" in refusal(f"Suppose {typed}.", engine, question=question)


def check(engine, name, expected, passed, independent):
    result = engine.query(
        "tie",
        f"SELECT b.total AS expected, {expected} AS found, {expected} - b.total AS difference "
        "FROM billed b CROSS JOIN late l",
    )
    return Check(name, passed, result.id, independent)


def test_a_failed_check_is_said_first_with_its_difference(engine):
    failed = check(engine, "Billings agree to the ledger", "l.amount", False, True)

    answer = compose("{{billed.total}}", engine, checks=[failed], notices=["The bank could not be read."])

    assert answer.text.startswith(
        "! The bank could not be read.\n\n! A check did not hold: Billings agree to the ledger. Expected "
        "$7,000.00 and found $4,350.00, a difference of −$2,650.00.\n\n$7,000.00"
    )
    assert answer.text.endswith("Not agreed to an independent total.")


def test_only_an_independent_total_counts_as_agreement(engine):
    inner, outer = (check(engine, "It foots", "b.total", True, independent) for independent in (False, True))

    assert compose("{{billed.total}}", engine, checks=[inner]).notes[-2:] == (
        "Checked: It foots.",
        "Not agreed to an independent total.",
    )
    assert compose("{{billed.total}}", engine, checks=[outer]).notes[-1] == "Agreed: It foots."


def test_a_check_that_held_vouches_only_for_an_answer_that_shares_a_result_with_it(engine):
    held = check(engine, "It foots", "b.total", True, True)
    engine.query("yearly", "SELECT total * 12 AS total FROM billed")

    assert compose("{{yearly.total}}", engine, checks=[held]).checks == (held,)
    unrelated = compose("{{owed[1].amount}}", engine, checks=[held])
    assert (unrelated.checks, unrelated.notes[-1]) == ((), "Not agreed to an independent total.")


def test_an_accepted_answer_keeps_its_figures_whatever_the_rules_now_say(engine):
    engine.query("padded", "SELECT 'up 12%' AS note, sum(amount) + 500 AS up_12_percent FROM books.invoices")
    markdown = "It rose by {{bridge[movement=churn].amount}}, or 12%.\n\n{{table padded}}"

    answer = compose(markdown, engine, accepted=True)

    assert len(re.findall("^- ", refusal(markdown, engine), re.MULTILINE)) == 5
    assert [figure.display for figure in answer.figures] == ["−$400.00", "$7,500.00"]


def test_a_typed_number_that_is_squared_again_and_again_does_not_hold_the_check_up(engine):
    steps = ", ".join(f"c{n + 1} AS (SELECT n * n AS n, amount FROM c{n})" for n in range(40))
    first = "c0 AS (SELECT 1000 AS n, amount FROM books.invoices)"
    engine.query("squared", f"WITH {first}, {steps} SELECT sum(amount) AS total FROM c40")

    assert said("{{squared.total}}", engine) == "$7,000.00"


def test_the_notes_say_what_a_reader_could_not_see(tmp_path):
    engine = open_books(
        tmp_path,
        queries={
            "memos": "SELECT sum(amount) AS total, sqrt(sum(amount)) AS root FROM books.memos",
            "budget": "SELECT sum(budget) AS budget, sum(actual) AS actual FROM books.plan",
        },
    )
    engine.now = engine.fetches_beneath(engine.result("memos"))[0].fetched_at + timedelta(hours=3)

    answer = compose("{{memos.total}} and {{memos.root}} against {{budget.budget}}", engine)

    notes = "\n".join(answer.notes)
    assert "Amounts with no symbol" in notes
    assert "Approximate, as no exact value exists: root." in notes
    assert re.search(r"Data from books was read on .* UTC, 3 hours before", notes)
    [blank] = answer.figures[2].warnings
    assert blank in answer.notes
    assert blank not in compose("{{budget.actual}}", engine).notes
