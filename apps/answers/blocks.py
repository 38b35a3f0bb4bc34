"""An answer's blocks in the shape that HTML needs."""

from dataclasses import dataclass, field, replace

from agent.answer.document import Answer, Chart, Grid, Prose
from agent.engine.engine import Engine
from agent.engine.records import BY_MODEL
from apps.answers.charts import Drawing, draw


@dataclass
class Items:
    items: list[Prose] = field(default_factory=list)
    kind = "list"


def blocks_of(answer: Answer, engine: Engine) -> list[Prose | Items | Grid | Drawing]:
    figures = {figure.id: figure for figure in answer.figures}
    blocks: list[Prose | Items | Grid | Drawing] = []
    for block in answer.blocks:
        if isinstance(block, Chart):
            marked = [figures[mark.figure] for mark in block.marks]
            result = engine.results.get(marked[0].result_id)
            # What the model gave as a result's purpose passed no check, so it cannot title a chart.
            purpose = "" if result.made_by == BY_MODEL else result.purpose
            title = block.title or purpose or marked[0].column.replace("_", " ").capitalize()
            blocks.append(draw(replace(block, title=title), marked, result.sources))
        elif isinstance(block, Prose) and block.role == "item":
            if blocks and isinstance(blocks[-1], Items):
                blocks[-1].items.append(block)
            else:
                blocks.append(Items([block]))
        else:
            blocks.append(block)
    return blocks
