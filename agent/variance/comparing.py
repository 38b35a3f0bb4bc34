"""Sets each key figure beside the other side's. The variances, and what is material, are all SQL."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import cast

from agent.blueprints.desk import Desk
from agent.blueprints.templates import constant, fill, typed_rows
from agent.blueprints.watch import Detail, Group, Watched, Way
from agent.engine.records import Result
from agent.errors import Refused
from agent.variance.threshold import Kind, Threshold
from connectors.core.tables import Unit

VERDICTS = "_verdicts"
"""Ends the name of the result that judges a result of key figures."""
_TWO_CURRENCIES = (
    "A figure is in one currency on one side, and in another on the other. Set a reporting currency in "
    "Settings, or keep the blueprint to one currency."
)
_RATES: dict[Unit, Kind] = {
    Unit.RATIO: "ratio",
    Unit.RATIO_POINTS: "ratio",
    Unit.PERCENT: "percentage",
    Unit.POINTS: "percentage",
}


@dataclass(frozen=True)
class Pairing:
    """A group, with the same figures as the other side has them."""

    group: Group
    others: Sequence[Watched]
    """Empty if it is set against nothing."""
    complete: bool = True
    """Whether a line that one side lacks is known to be nothing there, as an account with no entries is."""


@dataclass(frozen=True)
class Line:
    """One key figure. Its values are here to choose words by."""

    key: str
    label: str
    name: str
    """As the blueprint's results have it, which is the label less anything that was added."""
    watched: Watched
    other: Watched | None
    kind: Kind
    result: str
    row: int
    verdict_row: int
    currency: str | None
    actual: Decimal | None
    against: Decimal | None
    change: Decimal | None
    percent: Decimal | None
    has_actual: bool
    has_against: bool
    moved: bool
    stands: bool
    favourable: bool | None

    @property
    def total(self) -> bool:
        return not self.watched.label

    @property
    def material(self) -> bool:
        return self.moved or self.stands

    @property
    def rank(self) -> tuple[bool, str, Decimal]:
        """Money first, and the largest first within a currency."""
        size = self.change if self.change is not None and not self.stands else self.actual or self.against
        return self.kind != "money", self.currency or "", -abs(size or Decimal(0))

    def cite(self, column: str, *filters: str) -> str:
        percent = column == "percent" or self.kind == "ratio"
        return (
            "{{" + "|".join([f"{self.result}[{self.row}].{column}", *filters, *["percent"] * percent]) + "}}"
        )


def under(prefix: str, group: Group) -> list[Watched]:
    """Its figures, from the results that have that prefix."""

    def moved(one: Watched) -> Watched:
        drivers = one.drivers
        if isinstance(drivers, Detail):
            drivers = replace(drivers, rows=prefix + drivers.rows)
        return replace(one, rows=prefix + one.rows, drivers=drivers)

    return list(map(moved, group.figures))


def of_side(side: str, group: Group) -> list[Watched]:
    """Its figures, from those columns of a blueprint that compares by itself."""
    return [replace(one, value=fill(one.value, {"side": side})) for one in group.figures]


def compare(desk: Desk, pairing: Pairing, threshold: Threshold) -> list[Line]:
    group, name = pairing.group, f"key_{pairing.group.name}"
    ours = _rows(group.name, group.figures, group.figures)
    theirs = _rows(group.name, pairing.others, group.figures) or "SELECT * FROM ours WHERE false"
    desk.pieces |= {"ours": ours, "theirs": theirs, "paired": f"{name}_paired", "figures": name}
    paired = desk.query("paired", f"{name}_paired")
    if not paired.row_count:
        return []
    kind = _kind(paired, group)
    zeroed = pairing.others and pairing.complete and kind == "money"
    sides = (
        f"CASE WHEN has_{side} THEN {side} ELSE 0 END" if zeroed else side for side in ("actual", "against")
    )
    desk.parameters |= threshold.parameters
    desk.pieces |= {
        "change": " - ".join(sides),
        "moved": threshold.moved(kind),
        "compared": str(bool(pairing.others)),
        "is_large": lambda value: f"{value} <> 0" + f" AND abs({value}) >= $min_amount" * (kind == "money"),
        "parts": typed_rows(
            {"part": "INTEGER", "better": "INTEGER", "alert": "TEXT", "total": "BOOLEAN", "aside": "TEXT"},
            [
                (part, one.better, one.alert, not one.label, f" ({one.name.lower()})" * bool(one.label))
                for part, one in enumerate(group.figures)
            ],
        ),
    }
    try:
        figures = desk.query("key_figures", name)
    except Refused as refusal:
        why = _TWO_CURRENCIES if "mixes currencies" in str(refusal) else refusal
        raise Refused(f"The two sides cannot be compared. {why}") from None
    verdicts = desk.values(desk.query("verdicts", name + VERDICTS))
    judged = {row["figure_id"]: (place, row) for place, row in enumerate(verdicts, 1)}
    if len(judged) < figures.row_count:
        raise Refused("Two key figures have the same label, so they cannot be matched between the periods.")
    lines, watched = [], _regrouped(group.figures, {row["part"] for row in verdicts})
    for row, (cells, values) in enumerate(
        zip(desk.engine.rows(figures), desk.values(figures), strict=True), 1
    ):
        place, verdict = judged[values["figure_id"]]
        lines.append(
            Line(
                key=values["figure_id"],
                label=verdict["figure"],
                name=verdict["name"],
                watched=watched[verdict["part"]],
                other=pairing.others[verdict["part"]] if pairing.others else None,
                kind=kind,
                result=name,
                row=row,
                verdict_row=place,
                currency=cells["actual"].currency or cells["against"].currency,
                **{one: values[one] for one in ("actual", "against", "change", "percent")},
                **{
                    one: verdict[one]
                    for one in ("has_actual", "has_against", "moved", "stands", "favourable")
                },
            )
        )
    return lines


def _regrouped(figures: Sequence[Watched], present: Collection[int]) -> list[Watched]:
    """The parts of a total that is left out, as gross profit is with no cost of sales, go to the next one."""
    absent = {one.name: one for part, one in enumerate(figures) if part not in present and not one.label}

    def lifted(one: Watched) -> Watched:
        if not (total := absent.get(one.within)):
            return one
        return lifted(replace(one, within=total.within, sign=cast(Way, one.sign * total.sign)))

    return list(map(lifted, figures))


def _rows(group: str, figures: Sequence[Watched], named: Sequence[Watched]) -> str:
    selects = []
    for part, one in enumerate(figures):
        label = f"coalesce({one.label}, '(blank)')" if one.label else constant(named[part].name)
        stem = f"{group}/{one.key or one.name}"
        key = f"{constant(stem + '/')} || {label}" if one.label else constant(stem)
        shown = label + f" || {constant(named[part].suffix)}" * bool(named[part].suffix)
        place = "row_number() OVER ()" if one.label else "1"
        selects.append(
            f"SELECT {part} AS part, {place} AS place, {shown} AS figure, {key} AS figure_id,\n"
            f"        {label} AS name, {one.value} AS value, {one.when} AS wanted\n    FROM {one.rows}"
        )
    return "\n    UNION ALL\n    ".join(selects)


def _kind(paired: Result, group: Group) -> Kind:
    column = paired.column("actual")
    assert column
    if column.unit is Unit.MONEY:
        return "money"
    kind = _RATES.get(column.unit, "number")
    return "number" if kind == "ratio" and not group.percent else kind
