"""Generated queries give the rows that fractions give, in the same order."""

from fractions import Fraction

import pytest

from agent.engine.records import Precision
from tests.engine.properties.cases import answer, draw, draw_until, engine_for, seeds
from tests.engine.properties.oracle import DIGITS


def assert_equals_the_oracle(folder, case):
    engine = engine_for(folder, case.books)
    rows = answer(engine, case.query)
    if rows is None:
        assert case.run.too_large, str(case.query)
        return
    assert len(rows) == len(case.rows), str(case.query)
    result = engine.result("answer")
    for number, (row, expected) in enumerate(zip(rows, case.rows, strict=True), 1):
        for name, value in expected.cells.items():
            found, place = row[name].value, f"{name} in row {number} of\n{case.query}"
            if found is None or not isinstance(value.true, Fraction):
                assert found == value.true, place
            else:
                slack = 0 if result.column(name).precision is Precision.EXACT else value.slack
                assert abs(Fraction(found) - value.true) <= slack, f"{found} is {place}"


@pytest.mark.parametrize("seed", seeds(28))
def test_every_cell_of_a_nested_query_equals_the_fraction_unless_one_is_too_large(tmp_path, seed):
    assert_equals_the_oracle(tmp_path, draw(seed, width=4, depths=(1, 1, 2)))


@pytest.mark.parametrize("seed", seeds(10))
def test_every_cell_of_many_formulas_side_by_side_equals_the_fraction(tmp_path, seed):
    assert_equals_the_oracle(tmp_path, draw(f"wide {seed}", fitting=True, width=16, depths=(0,)))


@pytest.mark.parametrize("seed", seeds(6))
def test_a_cell_that_does_not_fit_is_refused(tmp_path, seed):
    def overflows(case):
        cells = [
            (term(row).true, term.places) for row in case.rows for term in case.query.relation.columns[2:]
        ]
        return any(abs(true or 0) >= 10 ** (DIGITS - places) for true, places in cells)

    case = draw_until(overflows, f"large {seed}", width=1, depths=(0,))

    assert answer(engine_for(tmp_path, case.books), case.query) is None, str(case.query)
