"""Every blueprint, by name or by the words of a question."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from importlib import import_module
from pkgutil import iter_modules

from agent.blueprints.blueprint import Blueprint
from agent.blueprints.search import ranked
from agent.errors import Refused
from agent.saved.record import Saved
from agent.saved.running import as_blueprint
from agent.variance.section import BLUEPRINT as SECTION

AREAS = {"revenue": "Revenue", "close": "The close", "across": "Across systems"}


@cache
def folders(area: str) -> Mapping[str, Blueprint]:
    """By package. Each folder of an area is a blueprint. The files beside them are what they share."""
    package = import_module(f"{__package__}.{area}")
    names = (f"{package.__name__}.{found.name}" for found in iter_modules(package.__path__) if found.ispkg)
    found = {name: import_module(name).BLUEPRINT for name in names}
    return dict(sorted(found.items(), key=lambda pair: pair[1].title))


def built_in() -> Mapping[str, Blueprint]:
    return {blueprint.name: blueprint for area in AREAS for blueprint in folders(area).values()}


def offered(saved: Sequence[Saved] = ()) -> Mapping[str, Blueprint]:
    return {**built_in(), **{one.name: _of(one, saved) for one in saved if not one.deleted}}


def get(name: str, saved: Sequence[Saved] = (), *, deleted: bool = False) -> Blueprint:
    """Any that a run may name, a report's section among them."""
    if name == SECTION:
        # It runs the others, and so imports this.
        from agent.variance.report_section import BLUEPRINT

        return BLUEPRINT
    return listed(name, saved, deleted=deleted)


def listed(name: str, saved: Sequence[Saved] = (), *, deleted: bool = False) -> Blueprint:
    """A `deleted` one still serves the answers that it gave, and the saved blueprints that call it."""
    if name in built_in():
        return built_in()[name]
    if found := next((one for one in saved if one.name == name and (deleted or not one.deleted)), None):
        return _of(found, saved)
    raise Refused(f"There is no blueprint named {name!r}. The blueprints are {', '.join(offered(saved))}.")


def search(question: str, saved: Sequence[Saved] = ()) -> list[Blueprint]:
    """The blueprints that fit a question, the best first."""
    return ranked(question, offered(saved).values())


def _of(one: Saved, saved: Sequence[Saved]) -> Blueprint:
    return as_blueprint(one, partial(listed, saved=saved, deleted=True))
