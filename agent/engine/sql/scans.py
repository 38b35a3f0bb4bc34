"""Gives the columns of tables, results and views their units and currencies."""

from collections.abc import Sequence
from dataclasses import replace

from agent.engine.records import Result
from agent.engine.sql import choices, functions, types
from agent.engine.sql.arithmetic import calculate, number
from agent.engine.sql.expressions import Expr, Field, Traits, identifier, literal, quote
from agent.engine.sql.rows import Relation, Rows
from agent.engine.sql.stages import Guard, Origin, Scan, Stage
from agent.errors import Refused
from connectors.core.pages import RECORD
from connectors.core.standard import NATURAL_AMOUNT, STANDARD_TABLES, Standard
from connectors.core.tables import Column, Type, Unit, View


def stored_name(place: int, part: str = "value") -> str:
    """A column's name in a result's file, where any name that SQL gave it could clash."""
    return f"{part}_{place + 1}"


def scan_table(origin: Origin) -> Relation:
    scan = Scan(origin)
    scan.labels = (scan.add("record", identifier(RECORD), Traits(types.TEXT)),)
    scan.warnings[None] = origin.table.warnings
    codes: dict[str, Expr] = {}
    for column in origin.table.columns:
        currency = literal(column.currency) if column.currency else None
        if name := column.currency_column:
            code = f"coalesce(upper(trim({identifier(name)})), '')"
            currency = codes[name] = codes.get(name) or scan.add(name, code, Traits(types.TEXT)).ref()
        traits = Traits(
            types.of_column(column.type, column.scale), column.unit, currency=currency, from_evidence=True
        )
        _add(scan, column.name, identifier(column.name), traits, column.warnings)
    return _relation(scan)


def scan_result(result: Result) -> Relation:
    scan = Scan(result)
    scan.from_evidence = bool(result.sources)
    scan.warnings[None] = tuple(w for w in result.warnings if all(w in c.warnings for c in result.columns))
    for place, column in enumerate(result.columns):
        currency = None
        if column.unit is Unit.MONEY:
            currency = scan.add("currency", stored_name(place, "currency"), Traits(types.TEXT)).ref()
        traits = Traits(
            types.of_column(column.type, column.scale),
            column.unit,
            column.precision,
            currency,
            from_evidence=column.from_evidence,
            constants=frozenset(column.constants),
        )
        _add(scan, column.name, stored_name(place), traits, column.warnings)
    scan.labels = tuple(f for f in scan.columns if f.traits.scale is None or f.traits.unit is Unit.LABEL)[:3]
    return _relation(scan)


def conform(relation: Relation, view: View, title: str) -> Relation:
    """A view's rows, with the types and units that it declares."""
    rows = Rows(relation.stage)
    declared = {column.name: column for column in view.columns}
    values = {name.lower(): field.ref(name) for name, field in relation.columns}
    if len(values) < len(relation.columns):
        raise Refused(f"{title} gives two columns of the same name.")
    standard = STANDARD_TABLES.get(view.name) if view.mapped else None
    if standard and (missing := [column.name for column in standard.required if column.name not in values]):
        raise Refused(
            f"{title} needs the column{'s' * (len(missing) > 1)} {', '.join(missing)}. Its SQL gives: {', '.join(values)}."
        )

    for name in values.keys() & declared.keys():
        values[name] = _typed(values[name], declared[name], title, tidy=view.mapped)
    if NATURAL_AMOUNT in view.columns and NATURAL_AMOUNT.name not in values:
        credit = choices.among(
            values["account_type"], [literal(t) for t in ("income", "liability", "equity")]
        )
        values[NATURAL_AMOUNT.name] = choices.case(
            [(credit, calculate("neg", values["amount"]))], values["amount"]
        )

    fields = {}
    for name, value in values.items():
        # Its author vouches for a view's constants, and a connector for how its view repeats records.
        value = value.but(
            constants=frozenset(), grain=value.traits.grain if view.mapped else relation.stage.ids
        )
        if (column := declared.get(name)) and column.unit is not Unit.NUMBER:
            currency = _currency(column, values) or value.traits.currency
            value = value.but(unit=column.unit, currency=currency if column.unit is Unit.MONEY else None)
        natural = "-amount for income, liabilities and equity, else amount"
        fields[name] = rows.define(value, natural if name == NATURAL_AMOUNT.name else name)
    if standard:
        _guard(rows.stage, standard, fields, title)
    return replace(relation, stage=rows.stage, columns=tuple(fields.items()))


def _add(scan: Scan, name: str, sql: str, traits: Traits, warnings: Sequence[str]) -> None:
    if traits.scale is not None:
        blank = scan.add("blank", f"({sql} IS NULL)", Traits(types.BOOLEAN))
        traits = traits.but(blank=blank.ref(), grain=scan.ids)
    field = scan.add(name, sql, traits)
    scan.columns[field] = name
    scan.warnings[field] = tuple(warnings)


def _relation(scan: Scan) -> Relation:
    return Relation(scan, tuple((name, field) for field, name in scan.columns.items()))


def _typed(value: Expr, column: Column, title: str, *, tidy: bool) -> Expr:
    if column.type.numeric:
        return number(value, f"{title}.{column.name}")
    if column.type is not Type.TEXT and value.numeric:
        raise Refused(f"{title}.{column.name} must be a {column.type}, but the SQL gives a number.")
    value = functions.cast(value, types.of_column(column.type, 0))
    if tidy and (column.name == "currency" or column.choices):
        return functions.call("lower" if column.choices else "upper", [functions.call("trim", [value])])
    return value


def _currency(column: Column, values: dict[str, Expr]) -> Expr | None:
    if column.currency_column in values:
        return choices.coalesce([values[column.currency_column], literal("")])
    return literal(column.currency) if column.currency else None


def _guard(stage: Stage, standard: Standard, fields: dict[str, Field], title: str) -> None:
    """A file can change after it is mapped, so its values are checked at each use."""

    def refuse(field: Field, wrong: str, rule: str) -> None:
        def say(value: object, count: int) -> str:
            return f"{title}.{names[field]} {rule}, but it is {'blank' if value is None else repr(str(value))} in {count:,} row(s). Mend the file, or the mapping's SQL."

        query = f"SELECT {field.name}, count(*) FROM {stage.name} WHERE {wrong} GROUP BY ALL ORDER BY ALL"
        stage.guards.append(Guard(query, tuple(fields[c.name] for c in standard.required), say))

    names = {field: name for name, field in fields.items()}
    for column in standard.required:
        field = fields[column.name]
        if column.choices:
            listed = ", ".join(map(quote, column.choices))
            refuse(
                field,
                f"({field.name} IN ({listed})) IS NOT TRUE",
                f"must be one of {', '.join(column.choices)}",
            )
        elif column.name == "currency":
            refuse(field, f"({field.name} SIMILAR TO '[A-Z]{{3}}') IS NOT TRUE", "must be a code such as USD")
        elif column.type is Type.DATE and column.name not in standard.may_be_null:
            refuse(field, f"{field.name} IS NULL", "must be a date, or the row falls out of every period")
    if "start_date" in fields and "end_date" in fields:
        start, end = fields["start_date"], fields["end_date"]
        refuse(end, f"{end.name} < {start.name}", "cannot come before start_date")
