import ctypes
import io
import re
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from zoneinfo import ZoneInfo

import pypdfium2
import pytest
from PIL import Image
from pypdfium2 import raw

from agent.answer.compose import compose
from agent.answer.document import Answer, Chart, Check, Figure, Mark
from agent.errors import Refused
from agent.variance.key_figure import Findings, KeyFigure
from apps.exports.citations import citations_of
from apps.exports.pack import Annex, Entry, Pack, Part
from apps.exports.pdf import appendix, chart_png, document, write_pdf
from apps.exports.pdf.body import words
from apps.exports.pdf.formulas import formulas_of
from apps.exports.pdf.tables import Column, runs, tables_of
from connectors.core.tables import Unit
from tests.answer.books import FILES, QUERIES, open_books

MARKDOWN = """\
We billed {{billed.total}}, of which {{late.share|percent}} is over 90 days late.

{{table owed columns=customer,amount total=amount}}

{{chart waterfall bridge x=movement y=amount}}
"""
TIE = "SELECT total AS expected, amount AS found, amount - total AS difference FROM billed CROSS JOIN late"
MARKUP = '#read("/x") *bold* $x^2$ <a> @b -> "c" // d'
RUN = "00000000-0000-0000-0000-000000000001"
NO_FONT = "\U000f1234"  # for private use


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    queries = {name: QUERIES[name] for name in ("billed", "late", "owed", "bridge")} | {"tie": TIE}
    return open_books(tmp_path_factory.mktemp("pdf"), FILES, queries)


@pytest.fixture(scope="module")
def part(engine):
    checks = [Check("Billings agree to the ledger", False, engine.result("tie").id, True)]
    answer = compose(MARKDOWN, engine, checks=checks)
    warned = replace(answer.figures[1], warnings=("Two invoices have no date.",))
    answer = replace(answer, figures=(answer.figures[0], warned, *answer.figures[2:]))
    return Part("What did we bill?", answer, engine, RUN)


@pytest.fixture(scope="module")
def printed(part, tmp_path_factory):
    made_at = datetime(2026, 4, 3, 9, 30, tzinfo=ZoneInfo("Europe/London"))
    pack = Pack(part.title, (part,), "Acme Ltd", "ada", made_at, (MARKUP,), fictional=True, draft=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("django.conf.settings.TIEOUT_ORIGIN", "https://tieout.example")
        pdf = pdf_of(pack, tmp_path_factory.mktemp("printed"))
    yield pdf
    pdf.close()


def pdf_of(pack, folder):
    write_pdf(pack, folder / "answer.pdf")
    return pypdfium2.PdfDocument(folder / "answer.pdf")


@cache
def text_of(pdf, number):
    return pdf[number].get_textpage()


@cache
def pages(pdf):
    return [" ".join(text_of(pdf, number).get_text_bounded().split()) for number in range(len(pdf))]


def links(pdf, number):
    """For each link on a page: the words under it, and its address or the words at its destination."""
    page, place, link = pdf[number], ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, place, link):
        box, address = raw.FS_RECTF(), ctypes.create_string_buffer(500)
        raw.FPDFLink_GetAnnotRect(link, box)
        under = text_of(pdf, number).get_text_bounded(box.left, box.bottom, box.right, box.top)
        if target := raw.FPDFLink_GetDest(pdf, link):
            flags, (x, y, zoom) = ctypes.c_int(), (ctypes.c_float() for _ in range(3))
            raw.FPDFDest_GetLocationInPage(target, flags, flags, flags, x, y, zoom)
            there = text_of(pdf, raw.FPDFDest_GetDestPageIndex(pdf, target))
            yield under, there.get_text_bounded(0, y.value - 17, 600, y.value - 10)
        else:
            raw.FPDFAction_GetURIPath(pdf, raw.FPDFLink_GetAction(link), address, 500)
            yield under, address.value.decode()


def test_it_opens_with_its_heading_and_notices_and_text_is_never_markup(printed):
    first = pages(printed)[0]
    wanted = [
        "Acme Ltd",
        "ada",
        "3 April 2026, 09:30 BST",
        MARKUP,
        "A model wrote",
        "A check did not",
        "We billed",
    ]

    places = [first.index(text) for text in wanted]
    assert places == sorted(places)
    assert "a difference of −$2,650.00" in first  # where the line would end after the sign
    for number, page in enumerate(pages(printed), 1):
        assert "Draft." in page and "fictional" in page and f"Page {number} of {len(printed)}" in page


def test_every_figure_links_to_its_entry_and_each_entry_to_its_trace(printed, part):
    found = list(links(printed, 0))
    entries = {int(there.split()[0]): (under, there) for under, there in reversed(found)}
    traces = [there for page in range(len(printed)) for _, there in links(printed, page) if "://" in there]

    assert sorted(entries) == list(range(1, 16))
    assert "$7,000.00" in entries[1][0] and "7,000.00 USD" in entries[1][1]
    assert "$1,500.50" in entries[4][0] and "Five Guys" in entries[4][1]
    assert "−$400.00" in entries[13][0] and "−400.00 USD" in entries[13][1]
    assert traces == [f"https://tieout.example/runs/{RUN}/figures/{f.id}/" for f in part.answer.figures]


def test_the_appendix_has_what_a_reviewer_needs(printed, engine):
    text = " ".join(pages(printed))
    [fetch] = engine.fetches_beneath(engine.result("billed"))

    assert re.search(r"62\.1% ?\[2!\]", text)
    for wanted in [
        "0.621428571428571429",  # 4,350 of 7,000
        "billed[1].total = sum(amount), over 6 rows",
        "= $4,350.00 ÷ $7,000.00",
        "W1 Two invoices have no date.",
        "Does not hold $7,000.00 $4,350.00 ($2,650.00)",
        "Not agreed to an independent total.",
        f"SHA-256 {fetch.evidence}",
        f"Written by a model. {QUERIES['billed']}",
    ]:
        assert wanted.replace(" ", "") in text.replace(" ", "")


def test_a_cell_has_the_formula_of_its_own_branch_whether_or_not_it_is_traced(engine):
    engine.query(
        "mixed",
        """WITH each AS (SELECT 1 AS n, total AS amount FROM billed
                         UNION ALL SELECT 2, -amount FROM late
                         UNION ALL SELECT 0, min(amount) FROM books.invoices
                         UNION ALL SELECT 3, amount FROM books.invoices WHERE customer = '3M')
        SELECT n, amount, part FROM each
        LEFT JOIN (SELECT 2 AS m, amount + amount AS part FROM late) ON m = n ORDER BY n DESC""",
    )
    cells = "{{mixed[1].amount}} {{mixed[2].amount}} {{mixed[3].amount}} {{mixed[1].part}} {{mixed[2].part}}"
    cells += " {{mixed[4].amount}}"
    [(part, cited)] = citations_of(Pack("", (Part("", compose(cells, engine), engine),)))

    assert formulas_of(part, cited, 0) == [
        *("amount of a record of books.invoices", "-amount", "sum(amount), in billed"),
        *("no value, as no row matched", "amount + amount", "min(amount)"),
    ]
    assert formulas_of(part, cited, 6) == [
        *("amount of invoices.csv:2", "−amount = −$4,350.00", "sum(amount), over 6 rows, in billed"),
        *("no value, as no row matched", "amount + amount = $4,350.00 + $4,350.00"),
        "min(amount), taken from Acme, 2026-02-03 · invoices.csv:7",
    ]


@pytest.mark.parametrize(("numeric", "repeated"), [(False, ["A", "B"]), (True, ["A"])])
def test_each_panel_of_a_wide_table_says_whose_row_it_is(numeric, repeated):
    names = [Column(words(name), numeric, [words("1")]) for name in "AB"]
    panels = tables_of([*names, *[Column(words("M"), True, [words("1,000,000.00")])] * 12], ["body"])

    assert [heading[0]["text"] for heading in panels[-1]["headings"]][: len(repeated) + 1] == [*repeated, "M"]
    assert len(panels) == 2


@pytest.fixture(scope="module")
def report(part, tmp_path_factory):
    total, share = part.answer.figures[:2]
    figures = (
        KeyFigure("a", "Billings", total, lead=True),
        KeyFigure("b", "Late share", share, material=True, favourable=False),
        KeyFigure("c", "Nothing much", total),
    )
    findings = Findings("March 2026", date(2026, 3, 1), date(2026, 3, 31), "", "", figures)
    parts = tuple(replace(part, title=title, findings=findings) for title in ("North", "South"))
    rows = tuple(
        (Entry(f"Row{row}"), *(Entry(f"{row},{column:03},000.25", Decimal(1)) for column in range(14)))
        for row in range(1, 51)
    )
    odd = [
        Entry(f"Жук {NO_FONT} \u202e123", link="file:///x"),
        Entry("long " * 2000 + "last", link="https://vendor.example/1"),
        Entry("x" * 300 + "end"),
    ]
    annexes = (
        Annex("Wide", "", ("Name", *(f"M{n}" for n in range(14))), rows, "And more."),
        Annex("Odd", "", ("Text",), tuple((entry,) for entry in odd)),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(appendix, "MOST_TRACED", 2)
        pdf = pdf_of(Pack("Month end", parts, annexes=annexes), tmp_path_factory.mktemp("report"))
    yield pdf
    pdf.close()


def test_a_report_opens_with_its_leading_and_material_figures_and_numbers_run_on(report):
    first, text = pages(report)[0], " ".join(pages(report))

    assert "Billings $7,000.00 No 1 Late share 62.1% Yes, unfavourable 2" in first
    assert "Billings $7,000.00 No 16 " in first and first.count("A check did not hold") == 2
    assert "Nothing much" not in first
    assert text.count("SHA-256") == 2  # the invoices and the movements, each once
    assert "late[1].share=sum(amount)FILTER(WHEREdays_late>90)/sum(amount)" in text.replace(" ", "")


def test_a_wide_and_long_table_keeps_every_cell_on_the_page_under_its_heading(report):
    holding = [page for page in pages(report) if re.search(r"Row\d", page)]

    assert len(holding) > 2 and all(re.search(r"Name M\d+ M\d+", page) for page in holding)
    assert len(set(re.findall(r"\b\d+,\d{3},000\.25", " ".join(holding)))) == 50 * 14
    for page in report:
        text = page.get_textpage()
        assert max(text.get_rect(n)[2] for n in range(text.count_rects())) < page.get_width() - 45


def test_no_text_is_lost_or_turned_round_and_only_web_addresses_are_links(report):
    text = " ".join(pages(report))
    addresses = {there for page in range(len(report)) for _, there in links(report, page) if "://" in there}

    assert "Жук [U+F1234] 123" in text and "No font on the server" in pages(report)[0]
    assert text.count("long") == 2000 and "last" in text and "x" * 20 + "end" in text.replace(" ", "")
    assert addresses == {"https://vendor.example/1"}


@pytest.mark.parametrize("limit", ["MOST_FIGURES", "MOST_CELLS", "MOST_LETTERS"])
def test_too_much_is_refused_before_anything_is_read(part, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(document, limit, 1)
    annex = Annex("Records", "", ("A", "B"), ((Entry("a"), Entry("b")),))

    with pytest.raises(Refused, match="A PDF holds up to 1 "):
        write_pdf(Pack("", (replace(part, engine=None),), annexes=(annex,)), tmp_path / "answer.pdf")
    assert not list(tmp_path.iterdir())


def test_numbers_are_joined_only_where_they_follow_on():
    assert runs([4, 5, 6, 7, 12, 2, 3]) == "4–7, 12, 2–3"


def picture(form, values, label="M"):
    figures = tuple(
        Figure(
            str(n), value and Decimal(value), str(value).replace("-", "−"), Unit.NUMBER, None, "", "", 1, "x"
        )
        for n, value in enumerate(values)
    )
    ends = (0, len(values) - 1)
    marks = tuple(Mark(f"{label}{n}", str(n), form != "waterfall" or n in ends) for n in range(len(values)))
    chart = Chart(form, "Sales", marks)
    return Image.open(io.BytesIO(chart_png(chart, Answer("", "", (chart,), figures, {})))).convert("RGB")


def areas(image):
    """In pixels: of the totals, the rises and the falls."""
    counts = {colour: count for count, colour in image.getcolors(1 << 16)}
    return [counts.get(colour, 0) for colour in ((0x2B, 0x32, 0x40), (0x33, 0x50, 0xC4), (0xA9, 0xB6, 0xEA))]


@pytest.mark.parametrize("label", ["M", "A name too long to stand under a column "])
def test_a_pictures_bars_are_to_scale(label):
    image = picture("waterfall", [100, 60, -30, 130], label)
    totals, rise, fall = areas(image)

    assert image.width == 1200
    assert (totals / rise, fall / rise) == pytest.approx((230 / 60, 30 / 60), rel=0.05)


def test_a_picture_draws_nothing_for_a_missing_value():
    assert areas(picture("bar", [None, -5]))[:2] == [0, 0]
    assert areas(picture("line", [1, None, 3]))[1] < areas(picture("line", [1, 2, 3]))[1] / 5
