"""Text that is compared with a date is compared letter by letter, which suits only 2024-03-31."""

import re
from collections.abc import Iterator

from agent.engine.sql import types
from agent.engine.sql.choices import MIRRORED
from agent.engine.sql.guard import FOUND, Guard
from agent.engine.sql.stages import Stage


def guards(stage: Stage) -> Iterator[Guard]:
    for test in (node for value in stage.expressions() for node in value.walk() if node.op in MIRRORED):
        for text, day in (test.args, test.args[::-1]):
            rows = next((one for one in stage.inputs() if text.field in one.fields), None)
            if rows and text.type == types.TEXT and re.match(r"\d{4}-\d\d", str(day.value)):
                yield Guard(
                    f"SELECT min({text.sql}) FROM {rows.name} "
                    f"WHERE NOT regexp_matches({text.sql}, '^[0-9]{{4}}-[0-9][0-9]') HAVING count(*) > 0",
                    text.fields(),
                    f"{text.label} is text, such as {FOUND}, so it cannot be compared with a date. Read it "
                    "with strptime, or if its file leaves the order open, set the source's date_order.",
                )
