"""A cell's trace holds every amount that went into it, and no other."""

import random
from fractions import Fraction

import pytest

from tests.engine.properties.books import nudged, numbers
from tests.engine.properties.cases import answer, draw, engine_for, seeds, work_out
from tests.engine.properties.oracle import Undecided


def traced_cell(seed, **leaning):
    """A case, and the row and column of one of the cells that rest on most records."""
    case = draw(f"trace {seed}", fitting=True, **leaning)
    cells = [(n, name, value) for n, row in enumerate(case.rows, 1) for name, value in row.cells.items()]
    cells = [cell for cell in cells if cell[2].sources]
    weights = [len(value.sources) * (1 if value.true is None else 20) for _, _, value in cells]
    return case, *random.Random(seed).choices(cells, weights)[0]


def used(trace):
    return {(record.record, name) for record in trace.records() for name in record.used}


def undeciding(case, cells, taken=()):
    """As many of the cells as can be nudged together, on top of `taken`, with no condition or order changing.

    An amount that only decides which rows count is rightly outside a trace, though a nudge that carries it
    across a threshold moves the cell. Whether a nudge does is for the oracle to say, not the engine.
    """
    try:
        if work_out(case.query, nudged(case.books, [*taken, *cells])).run.decisions == case.run.decisions:
            return [*taken, *cells]
    except Undecided:
        pass
    half = len(cells) // 2
    return undeciding(case, cells[half:], undeciding(case, cells[:half], taken)) if half else list(taken)


def assert_sums_foot(trace, pick, depth=4):
    """Goes down one path of the working. Each part must open to the value that it was listed with."""
    working = trace.working(limit=1000)
    assert len(working.parts) == working.part_count
    if working.kind == "sum":
        terms = [Fraction(part.cell.value) for part in working.parts]
        assert sum(terms) == Fraction(working.cell.value or 0)
        assert [abs(term) for term in terms] == sorted(map(abs, terms), reverse=True)
    if working.parts and depth:
        part = pick.choice(working.parts)
        below = assert_sums_foot(trace.open(part.index), pick, depth - 1)
        assert below == part.cell.value or part.cell.value in (None, 1), part
    return working.cell.value


@pytest.mark.parametrize("seed", seeds(14))
def test_a_trace_holds_just_the_amounts_that_went_in_and_no_other_moves_the_cell(tmp_path, seed):
    case, row, column, expected = traced_cell(seed)
    place = f"{column} in row {row} of\n{case.query}"
    engine = engine_for(tmp_path, case.books)
    before = answer(engine, case.query)[row - 1][column]
    with engine.trace(engine.result("answer"), row, column) as trace:
        traced, records = used(trace), [record.record for record in trace.records()]
        assert trace.record_count() == len(records) == len(set(records)), place
        assert assert_sums_foot(trace, random.Random(seed)) == before.value, place

    amounts = numbers(case.books)
    outside = undeciding(case, [cell for cell in amounts if cell not in traced])
    after = answer(engine_for(tmp_path, nudged(case.books, outside)), case.query)

    assert after[row - 1][column] == before, place
    assert traced.intersection(amounts) == expected.sources.intersection(amounts), place
    assert {record for record, name in expected.sources if name is None} <= set(records), place


@pytest.mark.parametrize("seed", seeds(3))
def test_in_a_query_that_only_adds_an_amount_inside_the_trace_moves_the_cell(tmp_path, seed):
    case, row, column, _ = traced_cell(seed, adding=True)
    engine = engine_for(tmp_path, case.books)
    before = answer(engine, case.query)[row - 1][column]
    with engine.trace(engine.result("answer"), row, column) as trace:
        inside = sorted(used(trace).intersection(numbers(case.books)))
    inside = [cell for cell in inside if undeciding(case, [cell]) and before.value is not None]

    for cell in random.Random(seed).sample(inside, min(2, len(inside))):
        after = answer(engine_for(tmp_path, nudged(case.books, [cell])), case.query)
        assert after[row - 1][column].value > before.value, (
            f"{cell} under {column} of row {row}\n{case.query}"
        )
