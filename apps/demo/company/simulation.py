"""Runs the company from its first day through today."""

from dataclasses import dataclass
from datetime import date
from random import Random

from apps.demo.company import story
from apps.demo.company.billing import Billing, bill
from apps.demo.company.budget import BudgetLine, draw_up
from apps.demo.company.cash import Cash, collect
from apps.demo.company.contracts import Contracts
from apps.demo.company.dates import Timeline
from apps.demo.company.ledger import Entry, post
from apps.demo.company.market import Market
from apps.demo.company.spending import actual_costs

SEED = 1


@dataclass(frozen=True)
class Company:
    timeline: Timeline
    contracts: Contracts
    billing: Billing
    cash: Cash
    ledger: list[Entry]
    budget: list[BudgetLine]


def simulate(today: date, seed: int = SEED) -> Company:
    timeline = Timeline(today)
    market = Market(timeline, Random(f"{seed}/market"))
    story.tell(market)
    market.run()
    contracts = market.contracts.known_on(today)
    billing = bill(contracts, today)
    cash = collect(billing.invoices, today, seed)
    ledger = post(timeline, billing.invoices, cash, actual_costs(timeline, Random(f"{seed}/costs")))
    return Company(timeline, contracts, billing, cash, ledger, draw_up(timeline, ledger))
