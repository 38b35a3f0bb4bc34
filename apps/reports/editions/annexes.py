"""The tables that show how earlier periods have changed."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from django.urls import reverse
from django.utils.text import Truncator

from agent.answer.document import Figure
from agent.answer.markup import printable
from agent.context.quoting import counted
from agent.errors import Refused
from agent.repeat import records
from agent.repeat.event import TableChanges
from apps.exports.pack import Annex, Entry, absolute
from apps.reports.editions.restatements import Change, changes_in
from apps.reports.models import Edition
from apps.runs.comparison import RecordRow, record_row
from apps.runs.models import Run
from apps.runs.storage import RunResults, repeated_of
from apps.sources.storage import evidence_of

MOST_FIGURES = 100
MOST_RECORDS = 20
"""For each section and period."""
MOST_NOTES = 6
LONGEST_DETAIL = 300

Link = Callable[[str], str]
Row = tuple[Entry, ...]


def annexes_of(edition: Edition, link: Link = absolute) -> tuple[Annex, ...]:
    """`link` makes an address of a path. A page passes `str`."""
    if not (changes := changes_in(edition)):
        return ()
    titles = {section.key: section.title for section in edition.version.setup.sections}
    more = len(changes) - MOST_FIGURES
    figures = Annex(
        "Earlier figures that have changed",
        "Each was computed again from today's records, by the method with which it was reported.",
        ("Section", "Period", "Figure", "Was", "Now", "Difference"),
        tuple(_figure(titles[one.section], one, link) for one in changes[:MOST_FIGURES]),
        f"And {counted(more, 'more figure')}, on the pages that list the records." if more > 0 else "",
    )
    rows: list[Row] = []
    notes: list[str] = []
    seen: dict[str, set[Row]] = {key: set() for key in titles}
    # The oldest first, since a later period's run also has the records of the one that it was set against.
    oldest_first = sorted(changes, key=lambda one: (list(titles).index(one.section), one.end))
    for run_id in dict.fromkeys(one.now_run for one in oldest_first if one.restated):
        own = [one for one in changes if one.now_run == run_id]
        where = f"{titles[own[0].section]}, {' and '.join(dict.fromkeys(one.period for one in own))}"
        rows += _records(edition.workspace.runs.get(id=run_id), where, link, notes, seen[own[0].section])
    if not rows:
        return (figures,)
    return figures, Annex(
        "Records behind those changes",
        "The records beneath each section that were added, changed or removed since it was reported.",
        ("Found in", "Table", "Record", "Change", "Details"),
        tuple(rows),
        " ".join(islice(dict.fromkeys(notes), MOST_NOTES)),
    )


def _figure(title: str, change: Change, link: Link) -> Row:
    like = change.now if change.now and (change.now.value or not change.was) else change.was
    assert like
    unit = like.unit

    def traced(text: str, figure: Figure | None, run_id: str) -> Entry:
        if not figure:
            return Entry(text, unit=unit)
        return Entry(text, figure.value, link(_trace(figure, run_id)), figure.unit, figure.currency)

    was, now, difference = change.shown
    return (
        Entry(title),
        Entry(change.period),
        Entry(change.label + " (no record changed)" * (not change.restated)),
        traced(was, change.was, change.was_run),
        traced(now, change.now, change.now_run),
        # It spans two runs and has no trace, so it opens their comparison.
        Entry(
            difference,
            change.difference,
            link(reverse("run", args=[change.now_run])),
            like.unit,
            like.currency,
        ),
    )


def _trace(figure: Figure, run_id: str) -> str:
    if figure.id:
        return reverse("figure", args=[run_id, figure.id])
    result = RunResults(Run.objects.get(id=run_id)).get(figure.result_id)
    column = [one.name for one in result.columns].index(figure.column) + 1
    return reverse("cell", args=[run_id, result.id, figure.row, column])


def _records(run: Run, where: str, link: Link, notes: list[str], seen: set[Row]) -> list[Row]:
    """It adds to `notes` whatever it cannot list, and leaves out a record that has been `seen`."""
    repeated = repeated_of(run)
    assert repeated
    listed = list(islice(_listed(run, repeated.tables, notes), MOST_RECORDS))
    found = [
        (Entry(table), Entry(printable(row.id), link=row.link or ""), Entry(row.kind), _details(row))
        for table, row in listed
    ]
    rows: list[Row] = [(Entry(where), *one) for one in found if one not in seen]
    seen.update(found)
    notes += [f"{one.table} could not be compared. {one.notes[0]}" for one in repeated.tables if not one.data]
    count = sum(count for table in repeated.tables for count in table.counts.values())
    if count > len(listed) or not listed:
        text = f"All {counted(count, 'record')}" if count else "The comparison"
        whole = Entry(text, link=link(run.get_absolute_url()))
        rows.append((Entry(where), Entry(""), whole, Entry(""), Entry(f"{len(listed)} are listed here.")))
    return rows


def _listed(run: Run, tables: Sequence[TableChanges], notes: list[str]) -> Iterator[tuple[str, RecordRow]]:
    files = evidence_of(run.workspace)
    # A table that only chooses or names rows must not crowd out one that the figures are made of.
    for table in sorted((table for table in tables if table.counts), key=lambda table: not table.used):
        notes += [f"{table.table}: {note}" for note in table.notes[:1]]
        try:
            for change in records.page(files, table, 0, MOST_RECORDS):
                yield table.table, record_row(change)
        except Refused as refusal:
            notes.append(f"The changes to {table.table} cannot be listed. {refusal}")


def _details(row: RecordRow) -> Entry:
    edits = (f"{name} was {then or 'blank'}, now {now or 'blank'}" for name, then, now in row.edits)
    text = "; ".join([*edits, *row.remarks, *(f"{name} {value}" for name, value in row.values)])
    return Entry(Truncator(printable(text)).chars(LONGEST_DETAIL))
