"""Reads what a blueprint declares for reports from results that a test has made already."""

from decimal import Decimal

import duckdb

from agent.blueprints import registry
from agent.blueprints.templates import constant, fill
from agent.blueprints.watch import Detail
from agent.engine.sql.scans import stored_name

_DB = duckdb.connect(config={"threads": 1})


def key_figures(engine, blueprint, days=("NULL", "NULL"), side="", **parameters):
    """By label, those that are not zero. What drives each must add up to it.

    `days` are the period's, as SQL, for drivers that need them. Those must be in one currency.
    """
    blueprint, found = registry.get(blueprint), {}
    pieces = {"start": days[0], "end": days[1], "side": side, "reported": lambda amount, _: amount}

    def select(columns, rows, **more):
        name, _, rest = rows.partition(" ")
        result = engine.result(name)
        named = ", ".join(f'{stored_name(n)} AS "{one.name}"' for n, one in enumerate(result.columns))
        stored = f"(SELECT {named} FROM read_parquet({constant(str(engine.files.path(result.data)))}))"
        return _DB.execute(
            fill(f"SELECT {columns} FROM @stored {rest}", pieces | more | {"stored": stored})
        ).fetchall()

    for group in blueprint.watch.groups(blueprint.parameters.model_construct(**parameters)):
        for one in group.figures:
            for label, value in select(f"{one.label or constant(one.name)}, {one.value}", one.rows):
                found[label] = value and round(Decimal(value), 4)
                if isinstance(how := one.drivers, Detail):
                    columns = f"sum({how.amount}), sum({how.per or 0}), count(({', '.join(how.by)}))"
                    [(total, per, _)] = select(columns, how.rows, row=constant(label))
                    assert round(Decimal(total or 0) / (per or 1), 4) == found[label], label
    return {label: value for label, value in found.items() if value != 0}
