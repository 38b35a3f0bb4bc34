import csv
import io
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

import pypdfium2
import pytest
from django.urls import reverse

from agent.answer.compose import compose
from agent.answer.document import Check
from apps.exports.csv_file import write_csv
from apps.exports.csv_lines import csv_lines
from apps.exports.pack import Annex, Entry, Pack, Part
from apps.runs.services import ask_sql
from connectors.core.tables import Unit
from tests.answer.books import QUERIES, open_books
from tests.apps.pages.helpers import add_books, carry_on

TIE = "SELECT total AS expected, total - 1 AS found, total - total - 1 AS difference FROM billed"


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize(
    ("value", "written"),
    [
        *((text, f"'{text}") for text in ("=1+1", "+1", "-5", "@SUM(A1)", "  =1", "\xa0=1", "＝1")),
        ("\t=1", '"\'\t=1"'),
        ("\r\n-1", '"\'\r\n-1"'),
        ("a;=1", '"a;=1"'),
        ('A "B", Ltd', '"A ""B"", Ltd"'),
        ("00123", '"00123"'),
        ("Zoë - Ltd", "Zoë - Ltd"),
        (Decimal("-1234567890123456789.05"), "-1234567890123456789.05"),
        (Decimal("1E-7"), "0.0000001"),
        (-3, "-3"),
        (None, ""),
        (False, "FALSE"),
        (date(2026, 3, 1), "2026-03-01"),
        (datetime(2026, 3, 1, 9, tzinfo=UTC), "2026-03-01T09:00:00Z"),
    ],
)
def test_text_stays_text_and_a_number_stays_a_number(value, written):
    assert b"".join(csv_lines([[value]])) == f"\ufeff{written}\r\n".encode()


def test_each_figure_has_its_citation_and_nothing_said_of_it_is_lost(tmp_path, settings):
    settings.TIEOUT_ORIGIN, run = "https://tieout.example", "00000000-0000-0000-0000-000000000001"
    engine = open_books(
        tmp_path, queries={name: QUERIES[name] for name in ("billed", "bridge")} | {"tie": TIE}
    )
    checks = [Check("Billings agree", False, engine.result("tie").id)]
    answer = compose("We billed {{billed.total|compact}}.\n\n{{table bridge}}", engine, checks=checks)
    answer = replace(
        answer, figures=(replace(answer.figures[0], warnings=("Partial.",)), *answer.figures[1:])
    )
    row = (
        Entry("=J1"),
        Entry("no data", unit=Unit.MONEY),
        Entry("(€5.00)", Decimal(-5), "", Unit.MONEY, "EUR"),
    )
    annex = Annex("Changes", "", ("Record", "Was", "Now"), (row,), "And more.")
    pack = Pack(
        "", (Part("Sales", answer, engine, run),), notices=("Late.",), annexes=(annex,), fictional=True
    )

    write_csv(pack, tmp_path / "answer.csv")

    rows = rows_of((tmp_path / "answer.csv").read_bytes())
    model = rows.pop(3)
    assert model["kind"] == "notice" and model["label"].startswith("A model wrote the words.")
    [fetch] = engine.fetches_beneath(engine.result("billed"))
    assert [row["kind"] for row in rows[:11]] == ["notice"] * 3 + ["figure"] * 7 + ["check"]
    assert "fictional" in rows[0]["label"] and rows[1]["label"] == "Late."
    assert "A check did not hold" in rows[2]["label"]
    assert rows[3] == {
        **{"kind": "figure", "number": "1", "section": "Sales", "label": "Total", "value": "7000.00"},
        **{"unit": "money", "currency": "USD", "display": "$7K", "figure": "f1"},
        **{"result": "billed", "row": "1", "column": "total", "sources": "books.invoices"},
        **{"evidence_sha256": fetch.evidence, "read_at": f"{fetch.fetched_at:%Y-%m-%dT%H:%M:%SZ}"},
        **{"warnings": "Partial.", "trace": f"https://tieout.example/runs/{run}/figures/f1/"},
    }
    assert [rows[7][name] for name in ("label", "value", "row")] == ["churn · Amount", "-400.00", "4"]
    assert (rows[10]["display"], Decimal(rows[10]["value"])) == ("Does not hold", -1)
    assert {"Not agreed to an independent total.", "And more."} <= {row["label"] for row in rows}
    assert [
        [row[name] for name in ("kind", "label", "column", "value", "currency")] for row in rows[-2:]
    ] == [
        ["annex", "'=J1", "Was", "", ""],
        ["annex", "'=J1", "Now", "-5", "EUR"],
    ]


def test_a_value_is_the_cells_own_and_its_unit_says_how_to_read_it(tmp_path):
    files = {"q.csv": "quarter,profit,sales\nQ1,40.00,100.00\nQ2,-30.00,200.00\nQ3,,100.00\n"}
    sql = "SELECT quarter, profit, profit / sales AS margin FROM books.q ORDER BY quarter"
    engine = open_books(tmp_path, files, {"q": sql})
    text = "{{q[2].profit|abs}}, {{q[1].margin|percent}}, "
    text += "{{q[2].margin|percent|from q[1].margin}}, {{q[3].profit}}"

    write_csv(Pack("", (Part("", compose(text, engine), engine),)), tmp_path / "answer.csv")

    rows = [row for row in rows_of((tmp_path / "answer.csv").read_bytes()) if row["kind"] == "figure"]
    assert [(row["display"], row["value"] and Decimal(row["value"]), row["unit"]) for row in rows] == [
        ("30.00", -30, "money"),
        ("40.0%", Decimal("0.4"), "ratio"),
        ("55.0 points", Decimal("-0.55"), "ratio_points"),
        ("n/a", "", "money"),
    ]


def test_a_run_from_the_sql_box_gives_its_rows(client, member, tmp_path, settings):
    settings.TIEOUT_ORIGIN = "http://testserver"
    source = add_books(member.workspace, tmp_path, sales="who,amount,currency\n@Ash,-0.05,USD\nOak,,USD\n")
    run = ask_sql(member, source, 'SELECT who AS "=who", amount FROM books.sales ORDER BY who', queue=False)
    carry_on(run, [])
    run.messages.create(workspace=member.workspace, author=member, text="Only Oak")
    client.force_login(member.user)

    ash, oak = rows_of(client.get(reverse("export-csv", args=[run.id])).getvalue())

    wanted = {
        "'=who": "'@Ash",
        "amount": "-0.05",
        "cite_currency_of_amount": "USD",
        "cite_sources": "books.sales",
    }
    assert ash.items() >= wanted.items() and len(ash["cite_evidence_sha256"]) == 64
    assert "before it read this message" in ash["cite_warnings"] and "Only Oak" in ash["cite_warnings"]
    assert (oak["amount"], oak["cite_row"]) == ("", "2")
    assert b"sales.csv:2" in client.get(ash["cite_trace"]).content
    pdf = pypdfium2.PdfDocument(client.get(reverse("export-pdf", args=[run.id])).getvalue())
    text = pdf[0].get_textpage().get_text_bounded()
    assert "not a checked answer" in text and "@Ash ($0.05)" in text
