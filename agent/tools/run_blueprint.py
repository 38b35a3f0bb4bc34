"""Runs a blueprint, for the model or for a run that has none."""

import re
from dataclasses import replace
from itertools import chain, repeat

from pydantic import ConfigDict

from agent.answer.document import Check
from agent.blueprints import registry
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.cards import card
from agent.blueprints.parameters import names_in
from agent.context.quoting import counted, data, fitting, listed, one_line
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.errors import Refused
from agent.events import ToolReturned
from agent.tools.preview import ROWS, cell_text, preview
from agent.tools.tool import Arguments, Insisting, Report, Run, Tool

# The results come in order of importance. The model can query what it is not shown.
_ROWS_SHOWN = (ROWS, 10)
_DETAIL_ROWS, _SHORT_ROWS = 3, 8
_PREVIEW_CHARACTERS = 6_000
_WORDING_CHARACTERS = 5_000
_LISTING_CHARACTERS = 8_000
_AS_IT_STANDS = re.compile(r"\{\{\s*wording\s*\}\}")


class RunBlueprint(Arguments):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str = ""
    parameters: dict[str, str | bool] | None = None
    large: Insisting = False


def run_blueprint(arguments: RunBlueprint, run: Run) -> Report:
    saved = run.engine.judgements.saved()
    if not arguments.name:
        lines = [f"{one.name}: {one_line(one.about, 200)}" for one in registry.offered(saved).values()]
        shown = fitting(lines, _LISTING_CHARACTERS)
        rest = listed(list(registry.offered(saved))[len(shown) :], 2_000) if shown != lines else ""
        return Report(data(*shown, *filter(None, [rest])), "Listed the blueprints")
    blueprint = registry.listed(arguments.name, saved)
    if arguments.parameters is None:
        return Report(data(card(blueprint)), f"Looked at the blueprint {blueprint.title}")
    given = {key: str(value) for key, value in arguments.parameters.items()}
    try:
        blueprint.parse(given)
    except Refused as refusal:
        raise Refused(f"{refusal}\n{card(blueprint)}") from None
    outcome = blueprint.run(replace(run.engine, thrifty=not arguments.large), given)
    return report(blueprint, outcome, run.engine)


def report(blueprint: Blueprint, outcome: Outcome, engine: Engine) -> Report:
    parts = _previews(outcome.results, engine)
    summary = f"Ran {blueprint.title}"
    if outcome.checks:
        parts.append(f"Checks:\n{data(*(check_line(check, engine) for check in outcome.checks))}")
        passed = sum(check.passed for check in outcome.checks)
        summary += f": {passed} of {counted(len(outcome.checks), 'check')} held"
    return Report(
        "\n\n".join([*parts, _wording(outcome.text, handed_back=bool(engine.prefix))]),
        summary,
        results=tuple(result.id for result in outcome.results),
        checks=outcome.checks,
        read=_read(outcome, engine),
        wording=outcome.text,
    )


def with_wording(text: str, run: Run) -> str:
    """An answer's text, with the latest blueprint's wording in place of `{{wording}}`."""
    if not _AS_IT_STANDS.search(text):
        return text
    ran = [one for one in run.archive() if isinstance(one, ToolReturned) and one.wording and not one.thread]
    if not ran:
        raise Refused("{{wording}} stands for a blueprint's wording, and you have run none.")
    made = map(run.engine.results.get, ran[-1].results)
    if replaced := [result.name for result in made if run.engine.result(result.name).id != result.id]:
        raise Refused(
            f"You have replaced {', '.join(replaced)}, so the blueprint's wording may no longer be true. "
            "Run it again, or write your own."
        )
    return _AS_IT_STANDS.sub(lambda _: ran[-1].wording, text, count=1)


def check_line(check: Check, engine: Engine) -> str:
    if check.passed:
        return f"Held: {check.name}"
    result = engine.results.get(check.result_id)
    cells = [f"{name} {cell_text(cell)}" for row in engine.rows(result, 1) for name, cell in row.items()]
    return f"FAILED: {check.name} (result {result.name}: {', '.join(cells)})"


def _previews(results: tuple[Result, ...], engine: Engine) -> list[str]:
    limits = chain(_ROWS_SHOWN, repeat(_DETAIL_ROWS))
    whole = [
        preview(engine, result, _SHORT_ROWS if rows < result.row_count <= _SHORT_ROWS else rows)
        for result, rows in zip(results, limits, strict=False)
    ]
    shown = fitting(whole, _PREVIEW_CHARACTERS) or whole[:1]
    rest = [
        f"{result.name}: {counted(result.row_count, 'row')}. {one_line(result.purpose, 120)} "
        f"Columns: {listed([column.name for column in result.columns], 160)}."
        for result in results[len(shown) :]
    ]
    return [*shown, f"Further results, which `describe` shows:\n{data(*rest)}"] if rest else shown


def _wording(text: str, *, handed_back: bool) -> str:
    """Cut only between paragraphs, so that no reference is shown in part."""
    paragraphs = text.split("\n\n")
    shown = fitting(paragraphs, _WORDING_CHARACTERS)
    cut = f", less its last {counted(len(paragraphs) - len(shown), 'paragraph')}" * (shown != paragraphs)
    use = (
        "Hand back its cautions."
        if handed_back
        else "Adapt it, or write {{wording}} in your answer to put it there whole."
    )
    body = "\n\n".join(shown)
    return f"Its wording follows{cut}. {use}\n{data(body)}"


def _read(outcome: Outcome, engine: Engine) -> tuple[str, ...]:
    checked = (engine.results.get(check.result_id) for check in outcome.checks)
    recipes = [result.recipe for result in engine.with_inputs([*outcome.results, *checked])]
    return tuple(dict.fromkeys(key for recipe in recipes for key in (*recipe.tables, *recipe.views)))


def _tables(arguments: RunBlueprint) -> list[str]:
    blueprint, given = registry.built_in().get(arguments.name), arguments.parameters or {}
    # A second source that is left out is the same as the first.
    return [
        f"{source}.{table}"
        for key, tables in (blueprint.reads.items() if blueprint else ())
        for source in names_in(str(given.get(key) or given.get("source") or ""))
        for either in tables
        for table in either.split("|")
    ]


TOOL = Tool(
    "run_blueprint",
    "Run a finance method. It makes results, ties them out and gives wording. Running it again "
    "replaces its results, so first copy what you need with `query`. Leave `parameters` out to read what "
    "one does and takes, and `name` too to list them all, with those that people have saved, which alone "
    f"are untested. Most take source, and period or as_of. They are {', '.join(registry.built_in())}.",
    RunBlueprint,
    run_blueprint,
    _tables,
)
