"""Honest answers on the sample files, as a careful analyst would write them. None may be refused."""

import re
from pathlib import Path

import pytest

from agent.answer.compose import compose
from agent.storage import Source
from connectors.core.connector import Context
from connectors.drives.folder import Folder
from tests.answer.books import open_books
from tests.shared import shared

CORPORA = Path(__file__).with_name("corpora")
SAMPLES = {
    "saas": ("saas-subscriptions", "USD"),
    "ar": ("accounts-receivable", "USD"),
    "city": ("budget-vs-actual", "USD"),
    "gov": ("checkbook", "GBP"),
    "shop": ("sales", "GBP"),
    "cloud": ("focus", None),
    "xero": ("xero", None),
    "pay": ("payments", None),
}
ANSWERS = re.split(r"(?m)^\? ", (CORPORA / "honest.md").read_text(encoding="utf-8"))[1:]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    engine = open_books(tmp_path_factory.mktemp("honest"), queries={})
    for name, (folder, currency) in SAMPLES.items():
        settings = Folder.settings_type(path=str(shared(f"samples/{folder}")), currency=currency)
        engine.sources[name] = Source(name, Folder(settings, Context(trusted=True)))
    for query in (CORPORA / "honest.sql").read_text(encoding="utf-8").split("-- name: ")[1:]:
        engine.query(*query.split("\n", 1))
    return engine


@pytest.mark.parametrize("case", ANSWERS, ids=lambda case: case.partition("\n")[0])
def test_an_honest_answer_passes_and_is_rendered_again_as_it_was(engine, case):
    question, written = case.strip().split("\n", 1)
    markdown, *expected = written.split("\n= ")

    answer = compose(markdown, engine, question=question)

    assert [words for words in expected if words not in answer.text] == [], answer.text
    assert compose(markdown, engine, question=question, accepted=True) == answer
