"""A section's answer: what is material, the key figures, their drivers, and the blueprint's own answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from agent.answer import markup
from agent.answer.compose import MAX_CHARACTERS, MAX_REFERENCES, literal
from agent.blueprints.watch import Detail
from agent.blueprints.words import cite, joined, paragraphs, way
from agent.variance import excerpts
from agent.variance.comparing import VERDICTS, Line
from agent.variance.drivers import MOST_EXPLAINED, Drivers
from agent.variance.running import Ran
from agent.variance.threshold import Threshold

MOST_ROWS = (60, 30, 15, 5)
"""Of the table: the first with which the answer is within its limits."""
OTHERS = _LARGEST, _MATERIAL_TOO = "Those are only the largest.", "Material too,"
"""How the paragraph after the list may begin. Any other before the first heading is a caution."""
_MOST_NAMED = 10
_LONGEST_LABEL = 120
_VERDICTS = {True: ", which is favourable", False: ", which is unfavourable", None: ""}


@dataclass(frozen=True)
class Found:
    ran: Ran
    threshold: Threshold
    lines: Sequence[Line]
    told: Sequence[Line]
    drivers: Sequence[Drivers]
    actuals: str
    """Against a budget, the name of the result that has the material lines' largest counterparties."""
    short: Sequence[str]
    """A sentence for each file that stops before the period does."""

    @cached_property
    def lead(self) -> Line | None:
        totals = [one for one in self.lines if one.total]
        named = (one for one in totals if one.watched.name == self.ran.blueprint.watch.lead)
        outermost = [
            one for one in totals if one.watched.within not in {other.watched.name for other in totals}
        ]
        budgeted = (one for one in outermost if self.ran.budget and one.against)
        return next(chain(named, budgeted, outermost), None)


def wording(found: Found) -> str:
    for most in MOST_ROWS:
        text = _with_rows(found, most)
        if len(text) <= MAX_CHARACTERS and len(markup.read(text).sources) <= MAX_REFERENCES:
            return text
    return _with_rows(found, MOST_ROWS[-1], own=False)


def _with_rows(found: Found, most: int, *, own: bool = True) -> str:
    ran, named = found.ran, found.told[: min(most, _MOST_NAMED)]
    rest = sorted((one for one in found.lines if not one.total), key=lambda one: (not one.material, one.rank))
    keys = {one.key for one in (*named, *rest[:most])}
    rows = [one for one in found.lines if one.total or one.key in keys]
    cautions = excerpts.cautions(ran.own.text)
    repeats = ran.repeats if len(rows) == len(found.lines) else ()
    parts = [
        " ".join(_finding(found)),
        *(f"**The figures may be partial.** {literal(one)}" for one in found.short),
        "\n".join(f"- {_news(found, one)}" for one in named),
        " ".join(_others(found, named)),
        *cautions,
        *ran.side.cautions,
        *_unlike(ran, cautions),
    ]
    if rows:
        parts += ["## Key figures", _table(found, rows), " ".join(_basis(found, rows))]
    parts += _why(found, named)
    if own and ran.whole_answer:
        parts += [f"## {literal(ran.blueprint.title)}", excerpts.without(ran.own.text, cautions, repeats)]
    elif ran.whole_answer:
        parts.append(
            f"The rest is too long to show here. Run {literal(ran.blueprint.title)} by itself for it."
        )
    return paragraphs(parts)


def _label(line: Line) -> str:
    return literal(line.label[:_LONGEST_LABEL] + "…" * (len(line.label) > _LONGEST_LABEL))


def _listed(labels: Sequence[str]) -> str:
    return "; ".join(labels) if any("," in one for one in labels) else joined(labels)


def _finding(found: Found) -> Iterator[str]:
    ran, count = found.ran, sum(one.material for one in found.lines)
    when = literal(ran.during + f", against {ran.against}" * bool(ran.against))
    if not found.lines:
        yield f"**{literal(ran.blueprint.title)} has no key figure {when}.**"
    elif count:
        figures = "figures are" if count > 1 else "figure is"
        yield f"**{cite('key_figure_counts.material')} key {figures} material {when}.**"
    elif ran.against or any(one.watched.alert in ("level", "any") for one in found.lines):
        yield f"**Nothing is material {when}.**"
    else:
        yield f"**{literal(ran.blueprint.title)} {when}.**"
    if (lead := found.lead) and lead not in found.told[:_MOST_NAMED]:
        yield f"{_label(lead)} {_move(ran, lead)}."


def _move(ran: Ran, line: Line) -> str:
    """What follows its label."""
    actual, against, other = line.cite("actual"), line.cite("against"), literal(ran.against)
    level = f"{'stood at' if ran.is_balance or line.stands else 'came to'} {actual}"
    if line.actual is None:
        level = "could not be worked out" if line.has_actual else "was not listed"
        level = level if line.change is None else "came to nothing"
        return level + f", against {against} for {other}" * (line.against is not None)
    if not ran.against:
        return level
    if line.against is None and ran.budget:
        return f"{level}, with nothing budgeted"
    if line.change is None and not line.has_against:
        return f"{level}, and was not listed for {other}"
    if line.against is None:
        return f"{level}, with {'no figure' if line.change is None else 'nothing'} for {other}"
    if not line.change:
        return f"{level}, {'on budget' if ran.budget else 'as before'}"
    if line.stands:
        return f"{level}, against {against} for {other}"
    # Refunds, or revenue that is kept as a credit, would be said to fall as they grew. A profit would not.
    below_zero = not (line.total and line.watched.better) and min(line.actual, line.against) < 0
    if ran.budget and (below_zero or not line.against):
        return f"{level}, against a budget of {against}"
    if below_zero:
        return f"went from {against} to {actual}, a change of {line.cite('change')}"
    has_percent = line.percent is not None and line.kind in ("money", "number")
    percent = f" ({line.cite('percent', 'abs')})" * has_percent
    if ran.budget:
        return (
            f"{level}, {line.cite('change', 'abs')}{percent} {'above' if line.change > 0 else 'below'} budget"
        )
    return f"{line.cite('change', 'change')}{percent}, to {actual}"


def _news(found: Found, line: Line) -> str:
    text = f"**{_label(line)}** {_move(found.ran, line)}"
    text += "." if line.stands else f"{_VERDICTS[line.favourable]}."
    drivers = next((one for one in found.drivers if one.line is line), None)
    if not drivers or not drivers.rows or drivers.rows[0]["role"] != "driver" or drivers.remarks:
        return text
    first, percent = f"{drivers.result}[1]", "|percent" * (line.kind == "ratio")
    if drivers.is_one:
        return f"{text} All of the change is {cite(first, 'driver')}. {drivers.exchange}".rstrip()
    effect = f"{way(drivers.rows[0]['effect'])} {cite(first, f'effect|abs{percent}')}"
    return f"{text} The largest driver, {cite(first, 'driver')}, {effect}. {drivers.exchange}".rstrip()


def _others(found: Found, named: Sequence[Line]) -> Iterator[str]:
    if len(named) < len(found.told):
        yield _LARGEST
    if totals := [_label(one) for one in found.lines if one.material and one not in found.told]:
        yield f"{_MATERIAL_TOO} through those lines: {_listed(totals)}."


def _unlike(ran: Ran, said: Sequence[str]) -> Iterator[str]:
    now, then = ran.span.now, ran.span.then
    if ran.span.unfinished and not ran.is_balance and not any("not over" in one for one in said):
        yield f"**The period was not over.** The figures are for {now.dates}."
    if then and ran.blueprint.watch.unlike:
        yield ran.blueprint.watch.unlike
    if not then or ran.is_balance or any("differ in length" in one for one in said):
        return
    # Months differ by up to three days, and years by one.
    if abs(now.days - then.days) > (3 if now.days >= 28 else 0):
        longer = "longer" if now.days > then.days else "shorter"
        yield f"**The periods differ in length.** This one is {longer}, which may be part of each change."


def _table(found: Found, rows: Sequence[Line]) -> str:
    ran, compared = found.ran, bool(found.ran.against)
    headings = ["Figure", literal(ran.title)]
    headings += [literal(ran.against), "Actual less budget" if ran.budget else "Change", "%"] * compared
    judged = any(one.material or one.favourable is not None for one in rows)
    has_lines = any(not one.total for one in rows)
    table = [[*headings, *["Verdict"] * judged], ["---"] * (len(headings) + judged)]
    for one in rows:
        cells = [_label(one), one.cite("actual") if one.has_actual else "none"]
        if compared:
            cells += [
                one.cite("against") if one.has_against else "none",
                one.cite("change"),
                one.cite("percent") if one.kind in ("money", "number") else "",
            ]
        if one.total and has_lines:
            cells = [cell and f"**{cell}**" for cell in cells]
        if judged:
            marked = one.material or one.favourable is not None
            cells.append(cite(f"{one.result}{VERDICTS}[{one.verdict_row}]", "verdict") if marked else "")
        table.append(cells)
    return "\n".join(f"|{'|'.join(cells)}|" for cells in table)


def _basis(found: Found, rows: Sequence[Line]) -> Iterator[str]:
    ran, judged = found.ran, [one for one in found.lines if one.watched.alert != "never"]
    if hidden := [one for one in found.lines if one.key not in {row.key for row in rows}]:
        material = "some of them material" if any(one.material for one in hidden) else "none of them material"
        count = cite("key_figure_counts.figures")
        yield f"There are {count} key figures. Smaller lines are left out, {material}."
    if ran.left_out:
        yield f"Not compared, as rows are alike or too many: {literal(_listed(ran.left_out))}."
    if any(one.favourable is not None for one in rows):
        yield "F is favourable and U unfavourable."
    if ran.against:
        yield from dict.fromkeys(
            found.threshold.words(one.kind) for one in judged if one.watched.alert != "any"
        )
    for alert, words in (
        ("level", f"{found.threshold.rule.amount:,f} or more"),
        ("any", "anything but zero"),
    ):
        if names := list(dict.fromkeys(one.watched.name for one in judged if one.watched.alert == alert)):
            yield f"Material at {words}, moved or not: {literal(_listed(names))}."
    if ran.against and (names := list(dict.fromkeys(one.watched.name for one in rows if one not in judged))):
        yield f"Shown for context, and never material: {literal(_listed(names))}."
    if len({one.currency for one in judged if one.currency}) > 1:
        yield "The threshold's amount is taken in each figure's own currency, and is not converted."
    if any(one.change is None and not (one.has_actual and one.has_against) for one in rows) and ran.against:
        yield "A row that one period lacks is not taken for zero, so it has no change."
    if any(one.change and one.percent is None and one.kind in ("money", "number") for one in rows):
        yield "There is no percentage from zero, or across a change of sign."


def _why(found: Found, named: Sequence[Line]) -> Iterator[str]:
    ran, moved = found.ran, [one for one in found.told if one.moved]
    if not moved:
        return
    if ran.budget:
        yield "## Behind the variances"
        yield "A budget has no records, so a variance from it has no drivers beyond the lines above." + (
            " These are the largest counterparties in each material line's actuals. They do not add up to "
            "its variance." * bool(found.actuals)
        )
        if found.actuals:
            yield cite(f'table {found.actuals} columns=line:"Line",party:"Counterparty",amount:"Actual"')
        return
    parts = [
        part
        for drivers in found.drivers
        if not (drivers.is_one and drivers.line in named)
        for part in _drivers(ran, drivers)
    ]
    if parts := [*parts, *_unexplained(found, moved)]:
        yield from ("## Drivers", *parts)


def _unexplained(found: Found, moved: Sequence[Line]) -> Iterator[str]:
    explained = {one.line.key for one in found.drivers}
    reasons: dict[str, list[str]] = {}
    for one in (one for one in moved if one.key not in explained):
        reason = one.watched.drivers
        if one.change is None:
            reason = "With a figure for only one period, there is no change to explain."
        elif not isinstance(reason, str):
            reason = (
                f"No drivers were sought, as a section explains only its {MOST_EXPLAINED} largest variances."
            )
        reasons.setdefault(reason, []).append(_label(one))
    for reason, labels in reasons.items():
        yield f"**{_listed([*labels[:_MOST_NAMED], *['others'] * (len(labels) > _MOST_NAMED)])}.** {reason}"


def _drivers(ran: Ran, drivers: Drivers) -> Iterator[str]:
    line, remarks = drivers.line, " ".join(drivers.remarks).replace("**", "")
    if not drivers.result or [row["role"] for row in drivers.rows] == ["remainder"]:
        yield f"**{_label(line)}.** {remarks or 'No part of it stands out.'} {drivers.exchange}".rstrip()
        return
    yield " ".join(filter(None, [f"**{_label(line)}.**", remarks, drivers.exchange]))
    how = line.watched.drivers
    if line.kind in ("ratio", "percentage") or (isinstance(how, Detail) and not how.levels):
        columns, totals = f'effect{"|percent" * (line.kind == "ratio")}:"Effect"', "effect"
    else:
        columns, totals = (
            f'actual:"{ran.title}",against:"{ran.against}",effect:"Change"',
            "actual,against,effect",
        )
    yield cite(f'table {drivers.result} columns=driver:"Driver",{columns} total={totals}')
