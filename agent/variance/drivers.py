"""Has `explain_change` give a variance's drivers, and keeps them only if they add up to that variance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from zlib import crc32

from agent.answer.compose import literal
from agent.answer.document import Check
from agent.blueprints.across import explain_change
from agent.blueprints.across.explain_change.parameters import ExplainChange
from agent.blueprints.across.explain_change.wording import breadth
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Parameters
from agent.blueprints.templates import constant, fill
from agent.blueprints.watch import Detail, Measured
from agent.blueprints.words import cite, way
from agent.conventions.period import Period
from agent.engine.engine import Engine
from agent.engine.sql.expressions import identifier
from agent.errors import Refused
from agent.threads.names import prefix_of
from agent.variance.comparing import Line
from agent.variance.periods import typed
from agent.variance.sides import apart

MOST_EXPLAINED = 25
_PREFIXES = 9000
_SHARED = ("source", "currency", "report_in")


@dataclass(frozen=True)
class Drivers:
    line: Line
    result: str = ""
    """Empty if there are none."""
    rows: Sequence[Mapping[str, Any]] = ()
    remarks: Sequence[str] = ()
    """Paragraphs on how far the drivers stand out, or on why there are none."""
    checks: Sequence[Check] = ()
    exchange: str = ""
    """A sentence, if exchange rates made part of the change. Each driver holds its share of that."""

    @property
    def is_one(self) -> bool:
        """Whether one driver is the whole of the change."""
        roles = [row["role"] for row in self.rows if row["effect"]]
        return roles == ["driver"] and not self.remarks


def _exchange(searched: explain_change.Searched, *, negated: bool) -> str:
    if not searched.tells_exchange:
        return ""
    result = searched.desk.query("change_fx")
    if not (amount := searched.desk.column(result, "amount")[0]):
        return ""
    effect = f"{way(-amount if negated else amount)} {cite(f'{result.name}.amount|abs')}"
    return f"Exchange rates {effect}, which is counted within the drivers."


@dataclass(frozen=True)
class Explainer:
    desk: Desk
    asked: Parameters
    """The blueprint's."""
    now: Period
    then: Period
    other: Engine
    """The one that made the other period's results."""

    def explain(self, line: Line) -> Drivers:
        """A source's failure is not caught, since the section's own figures then rest on a broken one."""
        engine = apart(self.desk.engine, lambda _: "", self._prefix(line))
        desk = Desk(engine, self.desk.folder, {"own_name": f"{line.name} › ", "figure_id": line.key})
        how = line.watched.drivers
        desk.parameters["kind"] = f" ({how.by[0].replace('_', ' ')})" if isinstance(how, Detail) else ""
        try:
            given = self._of_ledger(line, how) if isinstance(how, Measured) else self._of_detail(desk, line)
            asked = explain_change.BLUEPRINT.parse(given)
            assert isinstance(asked, ExplainChange)
            searched = explain_change.drivers_of(engine, asked)
            sign = "-" * (isinstance(how, Measured) and how.negated)
            desk.pieces |= {"signed": lambda amount: sign + amount, "figures": line.result}
            result, exchange = desk.query("variance_drivers"), _exchange(searched, negated=bool(sign))
            footed = desk.check(f"The drivers of {line.label} add up to its variance", "drivers_check")
        except Refused as refusal:
            return Drivers(line, remarks=[f"No drivers could be found. {literal(str(refusal))}"])
        if not footed.passed:
            why = "No drivers are shown, as those that were found do not add up to this variance."
            return Drivers(line, remarks=[why])
        checks = (footed, *(replace(one, name=f"{one.name}, for {line.label}") for one in searched.agreed))
        rows, remark = desk.values(result), breadth(searched.found, searched.total["change"])
        # An account whose lines have nothing to tell them apart is found as its own driver.
        if not line.total and [row["driver"] for row in rows if row["effect"]] == [line.name]:
            return Drivers(line, checks=checks, exchange=exchange)
        return Drivers(line, result.name, rows, [remark] * bool(remark), checks, exchange)

    def _prefix(self, line: Line) -> str:
        """By the figure and not by its turn, so that a repeat compares each figure's drivers with its own."""
        taken = set(map(prefix_of, self.desk.engine.results.names()))
        number = 1000 + crc32(line.key.encode()) % _PREFIXES
        while f"t{number}_" in taken:
            number += 1
        return f"t{number}_"

    def _of_ledger(self, line: Line, how: Measured) -> dict[str, str]:
        asked = dict(self.asked)
        tests = [fill(how.where, {"row": constant(line.name)})] * bool(how.where)
        tests += [f"subsidiary = {constant(asked['subsidiary'])}"] if asked.get("subsidiary") else []
        given = {key: asked[key] for key in _SHARED if asked.get(key)}
        given |= {"where": " AND ".join(tests)} if tests else {}
        return given | {"measure": how.measure, "period": typed(self.now), "against": typed(self.then)}

    def _of_detail(self, desk: Desk, line: Line) -> dict[str, str]:
        assert line.other
        ours, theirs = line.watched.drivers, line.other.drivers
        assert isinstance(ours, Detail) and isinstance(theirs, Detail)
        names = ["last_day", *map(identifier, ours.by), "figure_amount", *["figure_per"] * bool(ours.per)]
        selects = []
        for how, period, engine in (ours, self.now, self.desk.engine), (theirs, self.then, self.other):
            table = how.rows.split()[0]
            if how.prepare and not engine.results.latest(table):
                how.prepare(engine, self.asked, period)
            if "@reported" in how.amount:
                desk.report(desk.column(engine.result(table), "currency"), "The records", line.currency)
            desk.pieces |= {
                "row": constant(line.name),
                "start": constant(period.start),
                "end": constant(period.end),
            }
            amounts = [fill(one, desk.pieces) for one in (how.amount, how.per) if one]
            values = [constant(period.end), *(f"{identifier(one)}::VARCHAR" for one in how.by), *amounts]
            named = (f"{sql} AS {name}" for sql, name in zip(values, names, strict=True))
            selects.append(f"SELECT {', '.join(named)}\nFROM {fill(how.rows, desk.pieces)}")
            # A side with no such rows is known to be nothing, which `explain_change` would take for no data.
            selects.append(f"SELECT {', '.join([values[0], *['NULL'] * len(how.by), *['0'] * len(amounts)])}")
        desk.pieces["detail"] = "\nUNION ALL\n".join(selects)
        return {
            "table": desk.query("variance_detail").name,
            "amount": "figure_amount",
            **({"per": "figure_per"} if ours.per else {}),
            "date": "last_day",
            "by": ",".join(ours.by),
            "period": str(self.now.end),
            "against": str(self.then.end),
        }
