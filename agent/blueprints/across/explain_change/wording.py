from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Any

from agent.answer.compose import literal
from agent.blueprints.across.explain_change.drivers import Found
from agent.blueprints.across.explain_change.measures import Measure
from agent.blueprints.two_periods import Periods
from agent.blueprints.words import title, way
from agent.conventions.period import spoken

Row = Mapping[str, Any]
_RECORDS_SHOWN = 3
_HALF, _STEADY, _NEAR = Decimal("0.5"), Decimal("0.25"), Decimal("0.15")


@dataclass(frozen=True)
class Explanation:
    measure: Measure
    periods: Periods
    total: Row
    moves: Sequence[Row]
    more: Mapping[str, Sequence[Row]]
    """The rows of `change_spread`, `change_fx` and `change_history`, of those that were made."""
    found: Found
    cautions: Sequence[str]
    in_points: bool

    def figure(self, reference: str, *filters: str) -> str:
        """A value of the measure, or a change in it."""
        return "{{" + "|".join([reference, *filters, *["percent"] * self.in_points]) + "}}"

    def rows(self, role: str) -> list[int]:
        return [place for place, row in enumerate(self.moves, 1) if row["role"] == role]


def wording(told: Explanation) -> str:
    before, after = title(told.periods.before), title(told.periods.after)
    parts = [_finding(told), *told.cautions, *_moves(told)]
    if told.measure.per and told.measure.nets_costs and told.found.drivers:
        parts.append(
            "A cost that rose counts against the margin even if revenue rose faster. What revenue did is an "
            "effect of its own."
        )
    if "change_fx" in told.more and told.more["change_fx"][0]["amount"]:
        moved = way(told.more["change_fx"][0]["amount"])
        parts.append(
            f"Exchange rates {moved} {{{{change_fx.amount|abs}}}}, which is within the amounts above."
        )
    if told.found.drivers:
        effect = "effect|percent" if told.in_points else "effect"
        parts += [
            "{{chart bar change_drivers x=driver y=" + effect + "}}"
            if told.measure.per
            else "{{chart waterfall change_bridge x=step y=amount}}",
            f'{{{{table change_drivers columns=driver:"Driver",role:"Role",before:"{before}",after:"{after}",'
            f'{effect}:"Effect" total=before,after,effect}}}}',
        ]
    if "change_spread" in told.more:
        dimension = literal(told.measure.titles[told.found.spread or ""])
        parts += [
            f"## {'The remainder' if told.found.drivers else 'The change'} by {dimension}",
            "{{chart waterfall change_bridge x=step y=amount}}" * (not told.found.drivers),
            f'{{{{table change_spread columns=name:"Name",before:"{before}",after:"{after}",change:"Change" '
            "total=before,after,change limit=8}}",
        ]
    if "change_history" in told.more:
        columns = [
            f'{place}:"{title(told.periods.all[place])}"'
            for place in list(told.more["change_history"][0])[1:]
        ]
        parts += [
            "## Timing or run rate",
            "The data has no whole later period, so it is too soon to say what will last."
            * ("later_1" not in told.more["change_history"][0]),
            f'{{{{table change_history columns=driver:"Driver",{",".join(columns)}}}}}',
        ]
    parts += [
        "## The largest records behind each",
        '{{table change_records columns=driver:"Driver",period:"Period",date:"Date",reference:"Reference",'
        f'detail:"Detail",amount:"Amount" group=driver limit={_RECORDS_SHOWN}}}}}',
        _basis(told),
    ]
    return "\n\n".join(filter(None, parts))


def _finding(told: Explanation) -> str:
    measure, before, after = told.measure, told.periods.before, told.periods.after
    opening, closing = told.figure("change_totals.before"), told.figure("change_totals.after")
    when = f"at {spoken(after.end)}" if measure.end_date else after.during
    earlier = f"at {spoken(before.end)}" if measure.end_date else before.during
    if not told.total["change"]:
        return f"**{literal(measure.title)} did not change**: {closing} {when}, and the same {earlier}."
    rate = " ({{change_totals.growth|abs|percent}})" * (
        not measure.per and told.total["before"] > 0 <= told.total["after"]
    )
    return (
        f"**{literal(measure.title)} {told.figure('change_totals.change', 'change')}**{rate}, "
        f"to {closing} {when} from {opening} {earlier}."
    )


def breadth(found: Found, change: Decimal) -> str:
    """What a reader should know if the drivers do not stand out from the rest."""
    driven = any(one.role == "driver" for one in found.drivers)
    if found.broad:
        return "**The change is broad**: nearly every part moved the same way."
    if found.spread and change and not driven:
        return "**The change is broad**: no part stands out in driving it."
    if found.scattered:
        return (
            "**No move stands out.** The change is the net of many moves both ways. Those named are only the "
            "largest, and may be chance."
        )
    return "**Many smaller moves matter too**, beyond those that are named here." * bool(
        found.spread and driven
    )


def _moves(told: Explanation) -> Iterator[str]:
    drivers, offsets, rest = map(told.rows, ("driver", "offset", "remainder"))
    if remark := breadth(told.found, told.total["change"]):
        yield remark + _largest(told) * (not drivers)
    elif not (drivers or offsets):
        yield "No part of it stands out." if told.found.searched else "No column tells its records apart."
    if drivers:
        lead = "The largest that went its way:" if told.found.scattered else "What drove it:"
        yield lead if told.total["change"] else "What raised it:"
        yield "\n".join(_move(told, row) for row in drivers)
    if offsets:
        yield "What went the other way:"
        yield "\n".join(_move(told, row) for row in offsets)
    if (drivers or offsets) and rest:
        effect = told.moves[rest[0] - 1]["effect"]
        amount = told.figure("change_summary.remainder", "abs")
        yield (
            f"Everything else {way(effect)} {amount}, net." if effect else "Everything else nets to nothing."
        )


def _largest(told: Explanation) -> str:
    if "change_spread" not in told.more or not (change := told.more["change_spread"][0]["change"]):
        return ""
    return f" The largest, {{{{change_spread[1].name}}}}, {way(change)} {{{{change_spread[1].change|abs}}}}."


def _move(told: Explanation, place: int) -> str:
    row, at = told.moves[place - 1], f"change_drivers[{place}]"
    size = "|abs" * (told.measure.nets_costs and max(row["before"], row["after"]) <= 0)
    before, after = f"{{{{{at}.before{size}}}}}", f"{{{{{at}.after{size}}}}}"
    when = told.periods
    detail = {
        "new": f", with nothing {when.before.during}"
        + f" and {after} now" * bool(told.measure.per and row["after"]),
        "gone": f", with nothing {when.after.during}" + f" against {before}" * bool(told.measure.per),
        "continuing": f", at {after} against {before}",
    }[row["state"]]
    history = told.more.get("change_history")
    levels = history[place - 1] if history and not told.measure.end_date else None
    if row["state"] != "continuing":
        if told.measure.end_date:
            detail = f", and is {row['state']}"
        elif levels and sum(bool(levels.get(one)) for one in when.all) == 1:
            alone = when.after if row["state"] == "new" else when.before
            levels, detail = None, f": of the periods shown, it occurs only {alone.during}"
    effect = told.figure(f"{at}.effect", "abs")
    pattern = _pattern(levels, when) if levels and not told.found.scattered else ""
    return f"- **{{{{{at}.driver}}}}** {way(row['effect'])} {effect}{detail}. {pattern}".rstrip()


def _pattern(levels: Row, periods: Periods) -> str:
    """What the periods around say of a move. Each is placed on a scale from 0, before, to 1, after."""
    step = levels["after"] - levels["before"]
    if not step:
        return ""
    earlier, later = (
        [(level - levels["before"]) / step for place, level in levels.items() if place.startswith(side)]
        for side in ("earlier", "later")
    )
    held = all(one >= _HALF for one in later)
    if "later_1" in levels and abs(later[0] + 1) < _HALF and all(map(_is_back, [*earlier, *later[1:]])):
        return f"It was reversed {periods.around['later_1'].during}, which looks like timing."
    if earlier and all(abs(one - _HALF) < _NEAR for one in (*earlier, *later)):
        return "The two periods average out to its usual level, which looks like timing."
    if earlier and all(_is_back(one - 1) for one in (*earlier, *later)):
        return f"That is its usual level: {title(periods.before)} was the exception."
    if earlier and held and earlier[0] <= -_STEADY and all(a < b for a, b in pairwise([*earlier, 0])):
        return f"It was already moving that way{', and has held since' * bool(later)}."
    if later and held and all(abs(one) < _STEADY for one in earlier):
        # A run rate needs a steady level before it, and more than one period since.
        return f"It has held since{', which looks like a new run rate' * bool(earlier and later[1:])}."
    if later and all(map(_is_back, later)):
        return "It has been back at its earlier level since."
    return "It varies from period to period." * bool(later or not all(map(_is_back, earlier)))


def _is_back(level: Decimal) -> bool:
    return abs(level) < _HALF


def _basis(told: Explanation) -> str:
    searched = ", ".join(literal(told.measure.titles[one]) for one in told.found.searched)
    sentences = [
        f"Basis: {literal(told.measure.basis)}.",
        f"Searched by {searched}; no record is under more than one driver." * bool(searched),
        "Costs are negative in the tables." * told.measure.nets_costs,
        "An effect is what a driver did to the ratio, through its numerator and its denominator together; "
        "the amounts beside it are its part of the numerator." * bool(told.measure.per),
        "The records show what moved, not why.",
    ]
    return " ".join(filter(None, sentences))
