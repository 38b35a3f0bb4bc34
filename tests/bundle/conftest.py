import pytest

from agent.answer.compose import compose
from agent.answer.document import Check
from tests.bundle.forging import Forgery
from tests.bundle.sample import INVOICES, export
from tests.engine.fixtures import source
from tests.memory import make_engine

OWED = "SELECT customer, amount FROM s.invoices WHERE region = 'south' AND amount IS NOT NULL ORDER BY amount"
NET = (
    "SELECT sum(amount) AS expected, max(amount) AS found, max(amount) - sum(amount) AS difference FROM owed"
)


@pytest.fixture(scope="session")
def small_bundle(tmp_path_factory):
    """Two results, so that it is quick to verify many times. -800.00 and 49.25 come to -750.75."""
    folder = tmp_path_factory.mktemp("bundle")
    engine = make_engine(folder, source(INVOICES, pushdown=False))
    engine.query("owed", OWED)
    check = Check("The largest is the whole", False, engine.query("net", NET).id)
    text = "Net billings were {{net.expected}}, and {{owed[2].customer}} owes {{owed[2].amount}}."
    return export(compose(text, engine, question="What is owed?", checks=[check]), engine, folder / "a.zip")


@pytest.fixture
def forgery(small_bundle, tmp_path):
    return Forgery(small_bundle, tmp_path)
