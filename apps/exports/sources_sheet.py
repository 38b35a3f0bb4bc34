"""Where the data came from, what was left out of it, and who wrote the SQL."""

from collections.abc import Iterable, Sequence
from datetime import UTC

from agent.engine.engine import Engine
from agent.engine.records import BY_MODEL, BY_PERSON, Definition, Fetch, Result
from apps.exports.sheets import ASSUMED, BOLD, CODE, QUIET, TITLE, TOP, WRAPPED, Sheet, Style, number_format
from apps.exports.workpaper import Workpaper

_COLUMNS = {
    **{"Source": 26, "Connector": 13, "Table": 20, "Filters": 30, "Read at": 21, "Time zone": 13},
    **{"Rows": 10, "Pages": 8, "Known to be whole by": 34, "SHA-256": 33},
}
_SHRUNK: Style = {**TOP, "shrink": True}
_NUMERIC = ("Rows", "Pages")
_MAKERS = {BY_MODEL: "A model", BY_PERSON: "A person"}


def write_sources(
    sheet: Sheet, cited: Sequence[tuple[Engine, Sequence[Result]]], defined: Iterable[Definition]
) -> None:
    """`cited` has each part's results, and `defined` the definitions that its words draw on."""
    paper = Workpaper(sheet, list(_COLUMNS.values()), line_width=140)
    beneath = [(engine, result) for engine, results in cited for result in engine.with_inputs(results)]
    results = list({result.id: result for _, result in beneath}.values())
    fetches = {
        fetch.id: (engine, fetch)
        for engine, result in beneath
        for found in result.recipe.fetches.values()
        for fetch in found
    }
    sheet.line("Sources", TITLE)
    asked = (f"{e.now.astimezone(e.time_zone):%Y-%m-%d at %H:%M}, {e.time_zone.key}" for e, _ in cited)
    paper.paragraph(f"Asked on {'; '.join(dict.fromkeys(asked))}. Days are cut in that zone.", QUIET)
    sheet.line()
    sheet.headings([(title, title in _NUMERIC) for title in _COLUMNS], frozen=True)
    for engine, fetch in fetches.values():
        _write_fetch(sheet, engine, fetch)

    paper.section("Settings and basis")
    settings = [engine.conventions.line(engine.time_zone.key) for engine, _ in cited]
    basis = [line for result in results for line in result.recipe.basis]
    for line in dict.fromkeys([*basis, *settings]):
        paper.paragraph(line)

    paper.section("Exclusions")
    excluded = dict.fromkeys(one.said for result in results for one in result.recipe.excluded)
    for line in excluded or ["None of the workspace's exclusions bears on these queries."]:
        paper.paragraph(line)

    paper.section("Definitions")
    read = [one for result in results for one in result.recipe.definitions.values()]
    definitions = dict.fromkeys([*defined, *read])
    for one in definitions:
        paper.paragraph(str(one) if one.version else f"{one}, proposed and not confirmed", BOLD)
        paper.paragraph(one.text)
        if one.sql:
            paper.paragraph(one.sql.strip(), CODE)
    if not definitions:
        paper.paragraph("None of the workspace's definitions is used.")

    paper.section("Who wrote the SQL")
    for result in results:
        maker = _MAKERS.get(result.made_by, f"The {result.made_by} blueprint")
        sheet.text(0, result.name, _SHRUNK, fit=False)
        attention = ASSUMED if result.made_by == BY_MODEL else {}
        paper.paragraph(f"{maker}. {result.purpose}".strip(), attention, column=1)
    views = {name: view for result in results for name, view in result.recipe.views.items()}
    for name, view in views.items():
        sheet.text(0, name, _SHRUNK, fit=False)
        paper.paragraph("A mapping that a person saved." if view.mapped else "The connector.", column=1)


def _write_fetch(sheet: Sheet, engine: Engine, fetch: Fetch) -> None:
    zone = engine.time_zone
    # A stored answer outlives its source.
    source = engine.sources.get(fetch.source)
    filters = " and ".join(map(str, fetch.filters)) or "none"
    whole = fetch.completeness
    if fetch.whole_at:
        whole = (
            f"{whole.rstrip('.')}. Last read whole on {fetch.whole_at.astimezone(zone):%Y-%m-%d at %H:%M}."
        )
    connector = source.connector.name if source else "(removed)"
    texts = {0: fetch.source, 1: connector, 2: fetch.table, 3: filters, 5: zone.key, 8: whole}
    widths = list(_COLUMNS.values())
    sheet.fit_row([(fetch.evidence, 30), *((text, widths[at]) for at, text in texts.items())])
    for column, text in texts.items():
        sheet.text(column, text, WRAPPED, fit=False)
    # A cell has no zone, and `value` writes an instant as UTC shows it.
    sheet.value(4, fetch.fetched_at.astimezone(zone).replace(tzinfo=UTC), TOP)
    for column, count in enumerate((fetch.row_count, fetch.pages), 6):
        sheet.value(column, count, {**TOP, "num_format": number_format(0, dash=False)})
    sheet.text(9, fetch.evidence, {**CODE, **WRAPPED}, fit=False)
    sheet.row += 1
