from agent.answer.compose import compose
from agent.blueprints import registry
from agent.engine.mappings import mapping
from agent.storage import Source
from connectors.core.connector import Context
from connectors.drives.folder import Folder

RAVENSTACK = """
SELECT account_id AS customer_id, start_date, end_date, mrr_amount AS mrr, 'USD' AS currency
FROM saas.ravenstack_subscriptions"""
# Philadelphia's fiscal year 2020 runs from July 2019 to June 2020.
PHILADELPHIA = {
    "ledger_lines": """
        SELECT make_date(fiscal_year, 6, 30) AS date, 'Spending' AS account, 'expense' AS account_type,
               total AS amount, 'USD' AS currency, dept_code AS department
        FROM city.philadelphia_actual_department_spending""",
    "budget_lines": """
        SELECT make_date(fiscal_year - 1, 7, 1) AS start_date, make_date(fiscal_year, 7, 1) AS end_date,
               'Spending' AS account, 'expense' AS account_type, total AS amount, 'USD' AS currency,
               dept_code AS department
        FROM city.philadelphia_budgeted_department_spending_adopted""",
}


def folder(name, path, **mappings):
    connector = Folder(Folder.settings_type(path=str(path)), Context(trusted=True))
    return Source(name, connector, mappings={table: mapping(table, sql) for table, sql in mappings.items()})


def answer(engine, blueprint, **parameters):
    outcome = registry.get(blueprint).run(engine, parameters)
    # Held to the model's rules, since the model may submit a blueprint's wording as it stands.
    return compose(outcome.text, engine, question=" ".join(parameters.values()), checks=outcome.checks)


def by_key(engine, name):
    """A result's rows by their first column."""
    rows = [[cell.value for cell in row.values()] for row in engine.rows(engine.result(name))]
    return {key: rest[0] if len(rest) == 1 else tuple(rest) for key, *rest in rows}
