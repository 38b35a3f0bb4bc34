"""An answer's blocks in the shape that HTML needs."""

from dataclasses import dataclass, field

from agent.answer.document import Answer, Chart, Grid, Prose
from agent.engine.engine import Engine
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
            sources = {name for figure in marked for name in engine.results.get(figure.result_id).sources}
            blocks.append(draw(block, marked, sorted(sources)))
        elif isinstance(block, Prose) and block.role == "item":
            if blocks and isinstance(blocks[-1], Items):
                blocks[-1].items.append(block)
            else:
                blocks.append(Items([block]))
        else:
            blocks.append(block)
    return blocks
