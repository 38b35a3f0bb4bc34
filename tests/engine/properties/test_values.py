"""Generated queries give the rows that fractions give, in the same order."""

from fractions import Fraction

import pytest

from agent.engine.records import Precision
from tests.engine.properties.cases import answer, draw, engine_for, seeds


@pytest.mark.parametrize("seed", seeds(60))
def test_every_cell_equals_the_fraction_or_is_refused_as_too_large(tmp_path, seed):
    case = draw(seed)
    engine = engine_for(tmp_path, case.books)

    rows = answer(engine, case.query)

    if rows is None:
        assert case.run.too_large, str(case.query)
        return
    assert len(rows) == len(case.rows), str(case.query)
    for number, (row, expected) in enumerate(zip(rows, case.rows, strict=True), 1):
        for name, value in expected.cells.items():
            found, place = row[name].value, f"{name} in row {number} of\n{case.query}"
            if found is None or not isinstance(value.true, Fraction):
                assert found == value.true, place
            else:
                assert abs(Fraction(found) - value.true) <= value.slack, f"{found} is {place}"
                if engine.result("answer").column(name).precision is Precision.EXACT:
                    assert Fraction(found) == value.true, f"{found} is called exact: {place}"
