from dataclasses import replace
from decimal import Decimal

import pytest

from agent.answer.compose import compose
from agent.bundle.verify import verify
from agent.customers.link import Key, Link
from agent.engine.changes import Changes
from agent.engine.engine import Present
from agent.errors import Refused
from agent.exclusions.exclusion import Exclusion
from agent.judgements import Judgements
from agent.storage import Source
from tests.blueprints.fixtures import answer, by_key, folder
from tests.blueprints.key_figures import key_figures
from tests.bundle.sample import export
from tests.engine.fixtures import Listed, table
from tests.memory import make_engine

INVOICES = "id,customer_id,issue_date,due_date,total,currency,status\n"
SHOP = {
    "customers": "customer_id,customer_name,email\n"
    "1,Ash,ap@ash.com\n2,Bluebird Freight,\n3,Cedar,\n4,=Elm {{x}},\n",
    "invoices": INVOICES
    + "A-1,1,2026-03-01,2026-03-31,100.10,USD,paid\nA-2,2,2026-03-02,2026-03-31,20,USD,open\n"
    "A-3,3,2026-03-03,2026-03-31,3,EUR,open\nA-4,9,2026-03-04,2026-03-31,4000,USD,open\n"
    "A-5,4,2026-03-04,2026-03-31,50000,USD,void\nA-6,4,2026-01-04,2026-03-31,7,USD,open\n",
}
BOOKS = {
    "clients": "code,client,site\n11,Tandem,www.ash.com\n12,Bluebrid Freight,\n13,Pine,\n14,Oak,\n",
    "invoices": INVOICES
    + "a-3,13,2026-03-04,2026-03-31,3,EUR,open\nA-2,14,2026-03-02,2026-03-31,21,USD,open\n",
}


def files(home, name, tables, **mappings):
    (path := home / name).mkdir()
    for title, text in tables.items():
        (path / f"{title}.csv").write_text(text)
    return folder(name, path, **mappings)


@pytest.fixture
def engine(tmp_path):
    mapped = "SELECT code AS id, client AS name, site AS domain FROM books.clients"
    return make_engine(
        tmp_path, files(tmp_path, "shop", SHOP), files(tmp_path, "books", BOOKS, customers=mapped)
    )


def rows(engine, sql):
    return [tuple(cell.value for cell in row.values()) for row in engine.rows(engine.query("seen", sql))]


def test_files_are_linked_and_what_is_unlinked_is_shown(engine):
    engine.exclusions = [Exclusion("books", "customer", "12", number=1, reason="A test account")]
    shown = answer(engine, "link_customers", period="2026-03")

    assert rows(
        engine, "SELECT customer_id, customer_key, basis, suggested FROM customer_links WHERE source = 'shop'"
    ) == [
        ("1", "books:11", "Same domain", None),
        ("2", "shop:2", None, None),
        ("3", "books:13", "Shared invoices", None),
        ("4", "shop:4", None, None),
        ("9", "shop:9", None, None),
    ]
    assert rows(engine, "SELECT source, currency, linked, unlinked FROM link_coverage") == [
        ("books", "EUR", 3, 0),
        ("books", "USD", 0, 21),
        ("shop", "EUR", 3, 0),
        ("shop", "USD", Decimal("100.10"), 4020),
    ]
    assert "$4,020.00" in shown.text
    assert "A test account" in shown.text
    assert [check.passed for check in shown.checks] == [True, True]
    assert key_figures(engine, "link_customers") == {
        "In books and not linked to shop, Invoiced, USD": 21,
        "In shop and not linked to books, Invoiced, USD": 4020,
        "Unlinked customers with an amount": 3,
    }


def test_a_figure_joined_through_a_persons_link_traces_and_its_bundle_verifies(engine, tmp_path):
    said = Link(Key("shop", "2"), Key("books", "12"), True, ("Bluebird Freight", "Bluebrid Freight"), "ada")
    engine = replace(engine, judgements=Judgements(links=lambda: [said]))
    outcome = answer(engine, "link_customers")
    joined = engine.query(
        "joined",
        "SELECT sum(total) AS billed FROM shop.invoices AS i JOIN customer_links AS l "
        "ON l.source = 'shop' AND l.customer_id = i.customer_id "
        "WHERE linked_to = 'books' AND currency = 'USD' AND status <> 'void'",
    )

    with engine.trace(joined, 1, "billed") as trace:
        assert sorted(record.record for record in trace.records()) == ["invoices.csv:2", "invoices.csv:3"]
    cited = compose(
        f"{outcome.markdown}\n\nBilled {{{{joined.billed}}}}.", engine, question="", checks=outcome.checks
    )
    assert "Billed $120.10." in cited.text
    undone = Changes(replace(engine, judgements=Judgements()), Present(engine.now, ()))
    assert "linked or unlinked" in next(undone.of(engine.result("customer_links")))
    assert verify(export(cited, engine, tmp_path / "links.zip")).faults == []


def test_metadata_and_custom_fields_that_hold_an_id_link(tmp_path):
    billing = Listed(
        [
            table("customers", "id:text name:text", "cus_NffrFeUfNV2Hib Ash", "cus_2 Birch"),
            table(
                "customer_metadata",
                "customer_id:text name:text value:text",
                "cus_2 sales_id 8",
                "cus_2 seats 7",
            ),
        ]
    )
    companies = {"companies": "id,name,stripe_id\n7,Oak,cus_NffrFeUfNV2Hib\n8,Pine,\n"}
    engine = make_engine(tmp_path, Source("stripe", billing), files(tmp_path, "sales", companies))

    assert "no amounts" in answer(engine, "link_customers").text
    assert rows(engine, "SELECT name, customer FROM customer_links WHERE source = 'sales'") == [
        ("Oak", "Ash"),
        ("Pine", "Birch"),
    ]


def test_one_source_or_one_with_no_customers_is_refused(engine, tmp_path):
    engine.sources["notes"] = files(tmp_path, "notes", {"memo": "a,b\n1,2\n"})
    with pytest.raises(Refused, match="there is only shop"):
        answer(engine, "link_customers", source="shop")
    with pytest.raises(Refused, match="notes has no customers"):
        answer(engine, "link_customers", source="shop, notes")


def test_each_demo_customer_is_one_across_its_three_systems(demo):
    engine = demo.engine()
    answer(engine, "link_customers")

    found = engine.query(
        "found",
        "SELECT customer_key, string_agg(name, '|' ORDER BY system DESC) AS names FROM customer_links "
        "WHERE linked_to IS NOT NULL GROUP BY ALL",
    )
    assert sorted(by_key(engine, found.name).values()) == sorted(
        f"{each.name}|{each.legal_name or each.name}|{each.brand or each.name}"
        for each in demo.company.contracts.customers
    )
    forgotten = demo.company.planted.deal_never_billed
    assert rows(engine, "SELECT customer, amount * 100 FROM unlinked_customers") == [
        (forgotten.lead.name, forgotten.states[-1].amount)
    ]
