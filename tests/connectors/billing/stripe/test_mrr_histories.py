"""Random subscriptions, billed by the second as Stripe does, against the MRR of their contracts."""

import random
from collections import Counter
from datetime import timedelta
from fractions import Fraction
from itertools import pairwise

from pandas import DateOffset

from tests.connectors.billing.stripe.account import at
from tests.memory import NOW

START = at("2024-06-01")


def moment_between(chance, start, end):
    return start + timedelta(seconds=chance.randrange(1, int((end - start).total_seconds())))


def live(account, chance, prices, months):
    """Bill one subscription up to today. Returns its id, and each moment that its MRR changed."""
    percent = chance.choice([0, 0, 10, 25])
    coupon = percent and account.discount("forever", percent_off=percent)
    sub = account.subscribe(chance.choice(prices), chance.randint(1, 30))
    first = moment_between(chance, START, NOW)
    ends = moment_between(chance, first, NOW) if chance.random() < 0.4 else NOW
    renewals = [(first + DateOffset(months=months * n)).to_pydatetime() for n in range(26)]
    steps = []

    def listed():
        return sub.item["price"]["unit_amount"] * sub.item["quantity"]

    def net():
        return listed() * (100 - percent) // 100

    for start, end in pairwise(renewals):
        if start >= ends:
            break
        sub.bill(str(start), str(end), discounts={coupon: listed() - net()} if coupon else None)
        steps.append((start, Fraction(net(), 100 * months)))
        for moment in sorted(
            moment_between(chance, start, end) for _ in range(chance.choice([0, 0, 0, 1, 2]))
        ):
            if moment < ends:
                left, before = (end - moment) / (end - start), net()
                to = {"price": chance.choice(prices), "quantity": chance.randint(1, 30)}
                after = to["price"]["unit_amount"] * to["quantity"] * (100 - percent) // 100
                sub.change(str(moment), str(end), round(before * left), round(after * left), **to)
                steps.append((moment, Fraction(after, 100 * months)))
    if ends < NOW:
        sub.end(str(ends))
        steps.append((ends, 0))
    return sub.id, steps


def test_mrr_is_exact_for_every_subscription_on_every_day(account):
    chance, count = random.Random(1), 40
    prices = {
        months: [account.price(cents * months, interval_count=months) for cents in (900, 2900, 11900)]
        for months in (1, 3, 12)
    }
    histories = dict(live(account, chance, prices[m], m) for m in chance.choices(list(prices), k=count))
    days = [START.date() + timedelta(days=n) for n in range((NOW - START).days + 30)]

    rebuilt = Counter()
    rows = account.query("SELECT subscription_id, start_date, end_date, mrr FROM stripe.subscription_periods")
    for id, start, end, mrr in rows:
        rebuilt.update({(id, day): Fraction(mrr) for day in days if start <= day < (end or day.max)})

    true = {
        (id, day): mrr
        for id, steps in histories.items()
        for (start, mrr), (end, _) in pairwise([*steps, (at("2100-01-01"), 0)])
        for day in days
        if mrr and start.date() <= day < end.date()
    }
    assert len(true) > 100 * count
    assert {
        key: (true.get(key), rebuilt[key]) for key in {*true, *rebuilt} if true.get(key) != rebuilt[key]
    } == {}
