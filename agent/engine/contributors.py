"""Which input rows went into the cells of an aggregate or a window function."""

from collections.abc import Sequence

from agent.engine.sql.calls import PICKS, RANKS, Call, Key, Over, order_by
from agent.engine.sql.expressions import Field
from agent.engine.sql.stages import Group, Stage, Window, names


def of_rows(stage: Stage, rows: str) -> str:
    """A FROM clause for those rows of a stage whose ids are in the relation `rows`."""
    return f"FROM {stage.name} AS mine SEMI JOIN {rows} AS wanted ON {_same(stage.ids, stage.ids)}"


def contributors(stage: Group | Window, field: Field | None, rows: str) -> tuple[Field | None, str]:
    """The input field that `field` was taken from, and a SELECT of the ids of the rows that gave it."""
    if isinstance(stage, Window):
        assert field
        return _followed(stage.calls[field]), _in_window(stage, field, rows)
    call = stage.calls[field] if field in stage.calls else Call("key", field and stage.keys[field])
    keys, ids = list(stage.keys.values()), stage.input.ids
    same = _same(keys, list(stage.keys))
    if call.function in ("min", "max") and call.value and field:
        same += f" AND mine.{call.value.name} = wanted.{field.name}"
    select = (
        f"SELECT {names(ids)} FROM {stage.input.name} AS mine "
        f"SEMI JOIN (SELECT * {of_rows(stage, rows)}) AS wanted ON {same} WHERE {_counted(call)}"
    )
    if call.function in PICKS:
        place = f"row_number() {Over(tuple(keys), call.order).sql(ids)}"
        picked = "1" if call.function == "first" else f"count(*) {Over(tuple(keys)).sql()}"
        select += f" QUALIFY {place} = {picked}"
    return _followed(call), select


def _in_window(stage: Window, field: Field, rows: str) -> str:
    call, ids = stage.calls[field], stage.ids
    assert call.over
    order = [*map(Key, call.over.partition), *call.over.order]
    placed = f"SELECT *, row_number() OVER ({order_by(order, ids)}) AS place FROM {stage.name}"
    if call.function in PICKS and call.value:
        # The same function over each row's place says which row it picked.
        picked = f"CASE WHEN {call.value.name} IS NOT NULL THEN place END" if call.ignore_nulls else "place"
        low = high = call.sql(ids, picked)
    else:
        window = Over(call.over.partition).sql() if call.function in RANKS else call.window(ids)
        low, high = f"min(place) {window}", f"max(place) {window}"
    frames = (
        f"SELECT DISTINCT low, high, {field.name} AS value "
        f"FROM (SELECT *, {low} AS low, {high} AS high FROM placed) AS mine "
        f"SEMI JOIN {rows} AS wanted ON {_same(ids, ids)}"
    )
    within = "place BETWEEN low AND high"
    if call.function in ("min", "max") and call.value:
        within += f" AND {call.value.name} = value"
    else:
        frames = f"SELECT low, max(high) AS high FROM ({frames}) GROUP BY low"
    return (
        f"WITH placed AS ({placed}) "
        f"SELECT {names(ids)} FROM placed SEMI JOIN ({frames}) ON {within} WHERE {_counted(call)}"
    )


def _followed(call: Call) -> Field | None:
    return None if call.of_rows else call.value


def _counted(call: Call) -> str:
    tests = [call.where.name] if call.where else []
    if call.value and call.function not in (*PICKS, "key"):
        tests.append(f"{call.value.name} IS NOT NULL")
    return " AND ".join(tests) or "true"


def _same(mine: Sequence[Field], wanted: Sequence[Field]) -> str:
    pairs = zip(mine, wanted, strict=True)
    return " AND ".join(f"mine.{a.name} IS NOT DISTINCT FROM wanted.{b.name}" for a, b in pairs) or "true"
