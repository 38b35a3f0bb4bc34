"""A seeded company, and queries that between them use all that the engine offers."""

# ruff: noqa: E501

import random
from datetime import datetime, timedelta

from tests.engine.fixtures import table


def company(seed=7, size=40):
    pick = random.Random(seed)
    invoices, payments = [], []
    for n in range(1, size + 1):
        at = datetime(2023, 12, 1) + timedelta(hours=pick.randrange(24 * 120))  # noqa: DTZ001
        # The first few stand at month ends, where a time zone moves them into another month.
        at = at.replace(day=1, hour=pick.choice([0, 3, 23])) if n < 9 else at
        status = pick.choice(["paid", "paid", "open", "void"])
        amount = "-" if n == 11 else f"{pick.randrange(-5000, 90000) / 100:.2f}"
        customer = pick.choice(["a", "b", "c", "d", "e", "-"])
        invoices.append(
            f"i{n} {customer} {at.date()} {at.isoformat()} {status} {amount} {pick.randrange(1, 9)}"
        )
        payments += [
            f"i{n} {at.date() + timedelta(days=pick.randrange(40))} {pick.randrange(1, 400000) / 1000:.3f}"
            for _ in range(pick.choice([0, 0, 1, 2]))
        ]
    return [
        table(
            "invoices",
            "id:text customer:text day:date made:timestamp status:text amount:money2 seats:integer",
            *invoices,
        ),
        table("payments", "invoice:text day:date paid:money3", *payments),
        table(
            "customers",
            "customer:text region:text q1:money2 q2:money2",
            "a east 10 20",
            "b east 5.5 -",
            "c west 7 8",
            "z north 1 2",
        ),
    ]


QUERIES = [
    "SELECT * FROM s.invoices",
    "SELECT sum(amount) AS total, count(*) AS n, count(amount) AS filled, min(day) AS first FROM s.invoices",
    "SELECT customer, sum(amount) AS total FROM s.invoices WHERE status = 'paid' GROUP BY 1 ORDER BY total DESC LIMIT 3",
    "SELECT customer, status, avg(amount) AS mean, max(amount) AS top FROM s.invoices GROUP BY ALL",
    "SELECT median(amount * 1.0) AS middle, round(stddev(amount), 4) AS spread FROM s.invoices",
    "SELECT sum(amount) FILTER (WHERE status = 'open') AS open, count_if(seats > 4) AS big FROM s.invoices",
    "SELECT sum(CASE WHEN status = 'paid' THEN amount WHEN status = 'open' THEN -amount ELSE 0 END) AS net FROM s.invoices",
    "SELECT CASE status WHEN 'paid' THEN 'in' ELSE 'out' END AS kind, sum(amount * seats) AS v FROM s.invoices GROUP BY kind",
    "SELECT upper(status) || '!' AS shout, count(DISTINCT customer) AS n FROM s.invoices GROUP BY upper(status)",
    "SELECT customer, sum(amount) AS amount FROM s.invoices GROUP BY customer HAVING amount > 2000 AND count(*) > 1",
    "SELECT customer, sum(amount) AS a, a / count(*) AS each FROM s.invoices GROUP BY ALL",
    "SELECT id, amount * 2 AS twice, twice + 1 AS more FROM s.invoices WHERE twice > 900",
    "SELECT id, -seats AS seats FROM s.invoices ORDER BY seats + 0, id LIMIT 5",
    "SELECT date_trunc('month', made)::DATE AS month, sum(amount) AS total FROM s.invoices GROUP BY 1 ORDER BY 1",
    "SELECT sum(amount) AS v FROM s.invoices WHERE made >= DATE '2024-02-01' AND made < '2024-03-01'",
    "SELECT sum(amount) AS v FROM s.invoices WHERE made::DATE BETWEEN '2024-01-01' AND '2024-01-31'",
    "SELECT sum(amount) AS v FROM s.invoices WHERE date_trunc('month', made) = DATE '2024-02-01'",
    "SELECT sum(amount) AS v FROM s.invoices WHERE date_trunc('quarter', day) < DATE '2024-01-15'",
    "SELECT sum(amount) AS v FROM s.invoices WHERE year(made) = 2024 AND extract(month FROM made) <> 2",
    "SELECT sum(amount) AS v FROM s.invoices WHERE strftime(made, '%Y-%m') IN ('2024-01', '2024-03')",
    "SELECT sum(amount) AS v FROM s.invoices WHERE DATE '2024-02-01' > day AND (status = 'paid' OR seats = 3)",
    "SELECT sum(amount) AS v FROM s.invoices WHERE day > DATE '2024-03-31' - INTERVAL 2 MONTH AND status NOT IN ('void')",
    "SELECT id, (day + INTERVAL 1 MONTH)::DATE AS a, day + seats::INT AS b, DATE '2024-06-01' - day AS c, date_diff('day', day, last_day(day)) AS d FROM s.invoices",
    "SELECT id FROM s.invoices WHERE id LIKE 'i1%' AND status NOT ILIKE 'V%' AND customer IS NOT NULL AND id ~ 'i.'",
    "SELECT trim(LEADING 'i' FROM id)::INT AS n, substring(status FROM 2 FOR 2) AS s, position('a' IN status) AS p, seats % 3 AS m, seats // 2 AS h FROM s.invoices",
    "SELECT id, greatest(amount, 100) AS g, least(amount, 0) AS l, nullif(seats, 3) AS n, coalesce(amount, -1) AS c, if(seats > 2, amount, NULL) AS i FROM s.invoices",
    "SELECT id, round(amount / 7, 2) AS r, floor(amount) AS f, ceil(amount) AS c, abs(amount) AS a, sign(amount) AS s FROM s.invoices",
    "SELECT region, sum(amount) AS total FROM s.invoices JOIN s.customers USING (customer) GROUP BY region",
    "SELECT * FROM s.invoices FULL JOIN s.customers USING (customer)",
    "SELECT customer, count(id) AS n FROM s.invoices RIGHT JOIN s.customers USING (customer) GROUP BY 1",
    "SELECT c.customer, sum(i.amount) AS v FROM s.customers c LEFT JOIN s.invoices i ON i.customer = c.customer AND i.status = 'paid' AND c.region = 'east' GROUP BY 1",
    "SELECT i.id FROM s.invoices i LEFT JOIN s.payments p ON p.invoice = i.id AND p.day < '2024-02-01' WHERE p.invoice IS NULL",
    "SELECT i.id, p.paid FROM s.invoices i FULL JOIN s.payments p ON p.invoice = i.id AND i.status = 'paid' WHERE p.day >= '2024-02-01'",
    "SELECT sum(amount) AS v FROM s.invoices ANTI JOIN s.payments ON invoice = id AND status = 'paid'",
    "SELECT sum(amount) AS v FROM s.invoices SEMI JOIN s.payments ON invoice = id",
    "SELECT s.invoices.id, q1 FROM s.invoices, s.customers WHERE s.invoices.customer = customers.customer",
    "SELECT count(*) AS n FROM s.invoices NATURAL JOIN s.customers",
    "WITH p AS (SELECT invoice, sum(paid) AS paid FROM s.payments GROUP BY 1) SELECT customer, sum(amount - coalesce(paid, 0)) AS owed FROM s.invoices LEFT JOIN p ON invoice = id GROUP BY 1",
    "WITH m(month, total) AS (SELECT date_trunc('month', day)::DATE, sum(amount) FROM s.invoices GROUP BY 1) SELECT a.month, a.total - b.total AS change FROM m a JOIN m b ON b.month + INTERVAL 1 MONTH = a.month WHERE a.month = '2024-02-01'",
    "SELECT customer, sum(amount) / (SELECT sum(amount) FROM s.invoices) AS share FROM s.invoices WHERE status = 'paid' GROUP BY 1",
    "SELECT id, amount FROM s.invoices WHERE amount > (SELECT avg(amount) FROM s.invoices)",
    "SELECT sum(amount) AS v FROM s.invoices WHERE id IN (SELECT invoice FROM s.payments) AND customer NOT IN (SELECT customer FROM s.customers WHERE region = 'west')",
    "SELECT sum(amount) AS v FROM s.invoices i WHERE NOT EXISTS (SELECT 1 FROM s.payments p WHERE p.invoice = i.id AND p.day <= '2024-02-15')",
    "SELECT id, (SELECT sum(paid) FROM s.payments WHERE invoice = id) AS paid, (SELECT count(*) FROM s.payments WHERE invoice = id) AS n FROM s.invoices",
    "SELECT id, (SELECT paid FROM s.payments p WHERE p.day <= i.day ORDER BY p.day DESC, paid LIMIT 1) AS latest, (SELECT region FROM s.customers c WHERE c.customer = i.customer) AS region FROM s.invoices i",
    "SELECT customer FROM s.customers c WHERE EXISTS (SELECT 1 FROM s.invoices i WHERE i.customer = c.customer AND EXISTS (SELECT 1 FROM s.payments WHERE invoice = i.id AND paid > c.q1 * 35))",
    "SELECT id, sum(amount) OVER (PARTITION BY customer ORDER BY day) AS running FROM s.invoices",
    "SELECT id, avg(amount) OVER (ORDER BY made, id ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) AS moving, max(amount) OVER (PARTITION BY status) AS top FROM s.invoices",
    "SELECT id, sum(amount) OVER (ORDER BY day RANGE BETWEEN INTERVAL 7 DAY PRECEDING AND CURRENT ROW) AS week FROM s.invoices",
    "SELECT id, amount - lag(amount, 1, 0) OVER w AS change, lead(amount IGNORE NULLS) OVER w AS next, first_value(amount) OVER w AS opening FROM s.invoices WINDOW w AS (PARTITION BY status ORDER BY made, id)",
    "SELECT status, sum(amount) / sum(sum(amount)) OVER () AS share, rank() OVER (ORDER BY count(*)) AS place FROM s.invoices GROUP BY 1",
    "SELECT * FROM (SELECT id, status, amount, row_number() OVER (PARTITION BY customer ORDER BY made, id) AS n FROM s.invoices) WHERE n = 1 AND status = 'paid'",
    "SELECT customer, amount FROM s.invoices QUALIFY row_number() OVER (PARTITION BY customer ORDER BY made DESC, id) = 1",
    "SELECT DISTINCT ON (customer) customer, amount FROM s.invoices ORDER BY customer, made, id",
    "SELECT DISTINCT customer, status FROM s.invoices ORDER BY ALL",
    "SELECT sum(amount) AS v FROM (SELECT * FROM s.invoices ORDER BY made, id LIMIT 10 OFFSET 2) WHERE status = 'paid'",
    "SELECT status, arg_max(id, amount) AS top, first(amount ORDER BY made, id) AS opening, last(amount ORDER BY made, id) AS closing, string_agg(DISTINCT customer, ',' ORDER BY customer) AS who, bool_or(seats > 7) AS big FROM s.invoices GROUP BY 1",
    "SELECT kind, sum(v) AS v FROM (SELECT 'billed' AS kind, day, amount AS v FROM s.invoices UNION ALL SELECT 'paid', day, paid FROM s.payments UNION ALL SELECT 'none', NULL, NULL) WHERE day >= '2024-02-01' GROUP BY 1",
    "SELECT customer FROM s.invoices UNION SELECT customer FROM s.customers ORDER BY 1 NULLS FIRST LIMIT 4",
    "SELECT customer FROM s.invoices EXCEPT SELECT customer FROM s.customers",
    "SELECT customer FROM s.invoices INTERSECT SELECT customer FROM s.customers",
    "SELECT id, amount FROM s.invoices WHERE seats = 1 UNION ALL BY NAME SELECT q1 AS amount, region FROM s.customers",
    "SELECT m::DATE AS month, coalesce(sum(amount), 0) AS v FROM generate_series(DATE '2023-11-01', DATE '2024-04-01', INTERVAL 1 MONTH) AS g(m) LEFT JOIN s.invoices ON date_trunc('month', day) = m GROUP BY 1 ORDER BY 1",
    "WITH n AS (SELECT unnest(generate_series(1, 3)) AS n) SELECT n, sum(amount) AS v FROM n JOIN s.invoices ON seats = n GROUP BY 1",
    "SELECT k, count(*) AS n FROM s.invoices, range(seats) AS r(k) GROUP BY 1",
    "SELECT band, sum(amount) AS v FROM (VALUES ('low', 0, 300), ('high', 300, 1000.5)) AS b(band, low, high) JOIN s.invoices ON amount >= low AND amount < high GROUP BY 1",
    "SELECT quarter, sum(plan) AS v FROM s.customers UNPIVOT (plan FOR quarter IN (q1, q2 AS 'second')) GROUP BY 1",
    "UNPIVOT s.customers ON q1, q2 INTO NAME quarter VALUE plan",
    "SELECT * EXCLUDE (made, day) REPLACE (amount + 1 AS amount) FROM s.invoices",
    "FROM s.customers",
    "SELECT lag(amount IGNORE NULLS) OVER w AS a, lag(amount) OVER w AS b, 'a' AS c, 'A' AS d, status = 'paid' AS e, status = 'PAID' AS f, 1.0 AS g, '1.0' AS h FROM s.invoices WINDOW w AS (ORDER BY made, id)",
    "SELECT id, -seats AS seats FROM s.invoices ORDER BY (seats), id FETCH FIRST 4 ROWS ONLY",
    "SELECT id, last_value(status) OVER (ORDER BY status) AS last, first_value(day) OVER (ORDER BY day RANGE BETWEEN INTERVAL 9 DAY PRECEDING AND CURRENT ROW) AS since FROM s.invoices",
    "SELECT unnest(generate_series(DATE '2024-01-01', DATE '2024-03-01', '1 month'))::DATE AS month",
    "UNPIVOT s.customers ON COLUMNS(* EXCLUDE (customer, region))",
    "UNPIVOT s.customers ON COLUMNS('^q') INTO NAME quarter VALUE plan",
    "WITH j AS (SELECT * FROM s.invoices i JOIN s.customers c ON i.customer = c.customer) SELECT customer, sum(amount) AS v FROM j GROUP BY 1",
    "SELECT id FROM s.invoices WHERE EXISTS (SELECT 1 FROM s.payments WHERE invoice = id LIMIT 1) AND day < 'infinity'::DATE",
    "SELECT extract(dow FROM day) AS a, extract(isodow FROM day) AS b, extract(doy FROM day) AS c, md5(id) AS d, TRY_CAST(seats * 30 AS DECIMAL(4, 2)) AS e FROM s.invoices",
]
