from dataclasses import replace
from datetime import timedelta

import pytest

from agent.answer.compose import compose
from tests.engine.fixtures import source, table
from tests.memory import NOW, make_engine

COSTS = table("costs", "team:text amount:money2", "legal 10", "legal -", "sales 20")
BY_TEAM = "SELECT team, sum(amount) AS cost FROM s.costs GROUP BY ALL ORDER BY cost"


@pytest.mark.parametrize(("team", "warned"), [("legal", True), ("sales", False)])
def test_a_blank_cell_is_noted_only_if_it_lies_under_a_cited_figure(tmp_path, team, warned):
    engine = make_engine(tmp_path, source(COSTS))
    engine.query("r", BY_TEAM)

    answer = compose(f"{{{{r[team={team}].team}}}} cost {{{{r[team={team}].cost}}}}.", engine)

    assert bool(answer.figures[0].warnings) == warned
    assert any("blank" in note for note in answer.notes) == warned


@pytest.mark.parametrize(
    ("hours", "version", "notices"),
    [
        (72, None, ("Stale data: s was read 3 days before the question was asked, and may have changed.",)),
        (23, None, ()),
        (72, "a file's hash", ()),
    ],
)
def test_a_stale_source_is_named_at_the_top(tmp_path, hours, version, notices):
    costs = (replace(COSTS[0], version=version), COSTS[1])
    engine = make_engine(tmp_path, source(costs), now=NOW + timedelta(hours=hours))
    engine.query("r", BY_TEAM)

    assert compose("Sales cost {{r[team=sales].cost}}.", engine).notices == notices


def test_each_columns_own_filter_is_given_whole(tmp_path):
    engine = make_engine(tmp_path, source(COSTS))
    late = "count(*) FILTER (WHERE team = '{0}' AND amount > 0) AS {0}"
    engine.query("r", f"SELECT {late.format('legal')}, {late.format('sales')} FROM s.costs")

    [filters, *_] = compose("{{r.legal}} against {{r.sales}}.", engine).notes

    assert "FILTER (WHERE team = 'sales' AND amount > 0) for sales" in filters
