"""Says in words what an aggregate or a window function does with its rows."""

from agent.engine.sql.calls import PICKS, RANKS, Call

MEDIANS = ("lower_median", "upper_median")
TAKE_ONE = (*PICKS, *MEDIANS, "min", "max")


def name_of(call: Call, label: str) -> str:
    """An operand's name. The halves of an average were never written, so they are named as if they were."""
    if label == call.formula or not call.value or not label.endswith(f" in {call.formula}"):
        return label
    if call.function in MEDIANS:
        return f"{call.function.removesuffix('_median')} middle {call.value.label}"
    if label == f"{call.function} in {call.formula}":
        return f"{call.function}({'DISTINCT ' * call.distinct}{call.value.label})"
    return label


def explain(call: Call | None, count: int) -> str:
    """`count` is the number of rows that it was taken from. For a pick, the row's name is to follow."""
    if call is None:
        return "These rows make up one group."
    value = call.value.label if call.value else ""
    keys = call.order or (call.over.order if call.over else ())
    order = ", ".join(key.field.label + " descending" * key.descending for key in keys)
    by = f"in order of {order}" if order else "in the order of the source"
    if call.function in ("lag", "lead"):
        side = "before" if call.function == "lag" else "after"
        row = f"row {side}" if call.option in ("", "1") else f"row {call.option} places {side}"
        return f"Taken from the {row} this one, {by}" if count else f"There is no {row} this one, {by}."
    if not count:
        return ""
    match call.function:
        case "min" | "max":
            ties = f", which {count:,} rows share. The first" if count > 1 else ""
            end = "lowest" if call.function == "min" else "highest"
            return f"Taken from the row with the {end} {value}{ties}"
        case "first" | "first_value" | "last" | "last_value":
            return f"Taken from the {call.function.removesuffix('_value')} row, {by}"
        case "nth_value":
            return f"Taken from row {call.option}, {by}"
        case "lower_median" | "upper_median":
            side = "" if count % 2 else f"{call.function.removesuffix('_median')} "
            return f"Taken from the {side}middle of {count:,} rows, in order of {value}"
        case "count" if call.distinct:
            return f"The number of different values of {value} in these rows."
        case "count":
            return "The number of these rows."
        case "sum" if call.distinct:
            return f"Each different value of {value} in these rows is added once."
    return f"This row's place among these, {by}." if call.function in RANKS else ""
