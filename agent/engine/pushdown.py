"""Finds the filters that every row a query needs from a table must pass.

A filter goes down only where that is certain. Too few filters cost time; one too many would cost rows.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, cast
from zoneinfo import ZoneInfo

from agent.engine.plan import Plan
from agent.engine.rate_bounds import rates_needed
from agent.engine.records import Precision
from agent.engine.sql import types
from agent.engine.sql.choices import MIRRORED
from agent.engine.sql.exchange.faults import Unconverted
from agent.engine.sql.exchange.lookup import RateLookup
from agent.engine.sql.expressions import Expr, Field
from agent.engine.sql.stages import Compute, Group, Join, Scan, Series, Stage, Union, Where, depends_on
from connectors.core.filters import Filter, Operator, covers

Evaluate = Callable[[Expr, Stage | None], list[Any] | None]
"""The values of an expression, over a stage's rows if one is given; None if they cannot be known yet."""

_MONTHS = {"month": 1, "quarter": 3, "year": 12}


@dataclass(frozen=True)
class Bound:
    field: Field
    op: Operator
    values: tuple[Any, ...]


def find_filters(
    plan: Plan, evaluate: Evaluate, zone: ZoneInfo, scans: Sequence[Scan]
) -> dict[Scan, tuple[Filter, ...]]:
    finder = Finder(evaluate, zone)
    # What each reader of a stage asks of it. The stage must serve them all.
    asked: dict[Stage, list[list[Bound]]] = {plan.last: [[]]}
    found = {}
    rates: dict[Stage, list[Bound]] = {}
    # A row whose converted amount is compared on the way needs its rate, even if it is dropped later.
    compared = any(isinstance(guard, Unconverted) for stage in plan.stages[:-1] for guard in stage.guards)
    for stage in reversed(plan.stages):
        bounds = rates[stage] if stage in rates else _loosest(asked[stage])
        if isinstance(stage, RateLookup):
            needed = rates_needed(stage, finder, [] if compared else bounds)
            rates[stage.table.stage] = [Bound(*one) for one in needed]
        if isinstance(stage, Scan) and stage in scans:
            found[stage] = tuple(
                _filter(b, stage.columns[b.field]) for b in bounds if b.field in stage.columns
            )
        passed = dict(finder.down(stage, bounds))
        for earlier in depends_on(stage):
            asked.setdefault(earlier, []).append(
                [b for b in passed.pop(earlier, []) if b.field in earlier.fields]
            )
    return found


def loosest(requests: Sequence[Sequence[Filter]]) -> tuple[Filter, ...]:
    """The filters that hold for all of several reads of one table."""
    candidates = dict.fromkeys(one for request in requests for one in request)
    return tuple(one for one in candidates if all(covers([one], request) for request in requests))


def _loosest(requests: list[list[Bound]]) -> list[Bound]:
    if len(requests) == 1:
        return requests[0]
    bounds = {_filter(bound, bound.field.name): bound for request in requests for bound in request}
    return [
        bounds[one] for one in loosest([[_filter(b, b.field.name) for b in request] for request in requests])
    ]


def _filter(bound: Bound, column: str) -> Filter:
    return Filter.of(column, bound.op, types.to_column(bound.field.traits.type)[0], *bound.values)


@dataclass
class Finder:
    evaluate: Evaluate
    zone: ZoneInfo

    def down(self, stage: Stage, bounds: list[Bound]) -> Iterator[tuple[Stage, list[Bound]]]:
        """What may be asked of a stage's inputs. A window or a LIMIT reads other rows, so passes none."""
        match stage:
            case Where():
                yield stage.input, bounds + self.bounds_of(stage.test)
            case Compute():
                yield stage.input, bounds + self._through(stage.values, bounds)
            case Series():
                yield stage.input, bounds
            case Group():
                yield stage.input, self._through({key: f.ref() for key, f in stage.keys.items()}, bounds)
            case Union():
                for branch in stage.branches:
                    yield branch.stage, self._through(branch.values, bounds)
            case Join():
                # No NULL passes a bound from above, so it drops what an outer join pads. A bound in ON
                # decides only the matches, and must not thin a side whose rows are all kept.
                on = self.bounds_of(stage.test)
                yield stage.left, bounds + (on if stage.kind in ("INNER", "SEMI", "RIGHT") else [])
                above = bounds if stage.kind in ("INNER", "LEFT", "RIGHT", "FULL") else []
                yield stage.right, above + (on if stage.kind not in ("RIGHT", "FULL") else [])

    def _through(self, values: dict[Field, Expr], bounds: list[Bound]) -> list[Bound]:
        return [
            new for b in bounds if b.field in values for new in self._bounds(values[b.field], b.op, b.values)
        ]

    def bounds_of(self, test: Expr) -> list[Bound]:
        if test.op == "and":
            return [bound for part in test.args for bound in self.bounds_of(part)]
        if test.op not in ("=", "in", "in subquery", *MIRRORED):
            return []
        op, (subject, *others) = test.op, test.args
        if subject.constant and not op.startswith("in"):
            op, subject, others = MIRRORED.get(op, op), others[0], [subject]
        if subject.constant or any(arg.traits.precision > Precision.ROUNDED for arg in test.args):
            return []
        values: list[Any] = []
        for other in others:
            if (known := self._values(subject, other, test.stage)) is None:
                return []
            values += [value for value in known if value is not None]
        if not values:
            return []
        return self._bounds(subject, cast(Operator, op if op in MIRRORED else "in"), tuple(values))

    def _values(self, subject: Expr, other: Expr, stage: Stage | None) -> list[Any] | None:
        """The other side of a comparison in the subject's type, where nothing is lost by that."""
        if not (other.constant or stage):
            return None
        same = other.type == subject.type or (other.numeric and subject.numeric)
        if same and other.op == "literal":
            return [other.value]
        if same and subject.type not in (types.INTERVAL, types.WALL_CLOCK):
            return self.evaluate(other, stage)
        as_day = subject.type == types.DATE and re.fullmatch(r"\d{4}-\d\d-\d\d", str(other.value))
        if as_day or (subject.type == types.INSTANT and (other.type != types.TEXT or other.op == "literal")):
            return self.evaluate(
                Expr("cast", f"CAST({other.sql} AS {subject.type})", subject.traits, (other,)), stage
            )
        return None

    def _bounds(self, subject: Expr, op: Operator, values: tuple[Any, ...]) -> list[Bound]:
        if subject.field:
            return [Bound(subject.field, op, values)]
        inner = subject.args[-1] if subject.args else subject
        if subject.op == "widen" and subject.numeric and inner.numeric:
            return self._bounds(inner, op, values)
        try:
            spans = [_span(subject, value) for value in values]
            if not (found := [span for span in spans if span]) or len(found) < len(spans):
                return []
            first, after = min(span[1] for span in found), max(span[2] for span in found)
            edges: list[tuple[Operator, date]] = {
                "in": [(">=", first), ("<", after)],
                ">=": [(">=", first)],
                ">": [(">=", after)],
                "<=": [("<", after)],
                "<": [("<", first if found[0][3] else after)],
            }[op]  # type: ignore[assignment]
        except (ValueError, OverflowError):
            return []
        moment = found[0][0]
        if moment.type == types.INSTANT:
            return [
                b
                for op, day in edges
                for b in self._bounds(moment, op, (datetime.combine(day, time(), self.zone),))
            ]
        return (
            [b for op, day in edges for b in self._bounds(moment, op, (day,))]
            if moment.type == types.DATE
            else []
        )


def _span(subject: Expr, value: Any) -> tuple[Expr, date, date, bool] | None:
    """For a function that cuts a moment to its day, month or year, and a value to compare it with:
    the moment, the first day of that period, the day after its last, and whether the value starts it."""
    args, unit = subject.args, ""
    if subject.op == "widen" and args[0].op == "date_trunc":
        unit, moment, day = str(args[0].args[0].value).lower(), args[0].args[1], value
    elif subject.op == "cast" and subject.type == types.DATE:
        unit, moment, day = "day", args[0], value
    elif subject.op == "year" or (subject.op == "date_part" and args[0].value == "year"):
        if isinstance(value, int | Decimal) and value == int(value):
            unit, moment, day = "year", args[-1], date(int(value), 1, 1)
    elif subject.op == "strftime" and args[1].value == "%Y-%m" and re.fullmatch(r"\d{4}-\d\d", str(value)):
        unit, moment, day = "month", args[0], date.fromisoformat(f"{value}-01")

    if unit == "day":
        return moment, day, day + timedelta(days=1), True
    if unit not in _MONTHS:
        return None
    first = (day.year * 12 + day.month - 1) // _MONTHS[unit] * _MONTHS[unit]
    start, after = (date(month // 12, month % 12 + 1, 1) for month in (first, first + _MONTHS[unit]))
    return moment, start, after, start == day
