-- The results that the answers in honest.md cite. Each follows its name.

-- name: mrr
WITH months AS (SELECT m AS month, last_day(m) AS month_end
                FROM generate_series(DATE '2023-01-01', DATE '2024-12-01', INTERVAL 1 MONTH) AS g(m))
SELECT month, sum(mrr_amount) AS mrr, count(DISTINCT account_id) AS customers, sum(mrr_amount) * 12 AS arr,
       sum(mrr_amount) - lag(sum(mrr_amount)) OVER (ORDER BY month) AS net_new,
       sum(mrr_amount) / lag(sum(mrr_amount)) OVER (ORDER BY month) - 1 AS growth,
       sum(mrr_amount) / count(DISTINCT account_id) AS arpa
FROM months JOIN saas.ravenstack_subscriptions
  ON start_date <= month_end AND (end_date IS NULL OR end_date > month_end) AND mrr_amount > 0
GROUP BY month ORDER BY month

-- name: accounts
SELECT account_id,
       coalesce(sum(mrr_amount) FILTER (WHERE start_date <= DATE '2023-12-31' AND (end_date IS NULL OR end_date > DATE '2023-12-31')), 0) AS dec_2023,
       coalesce(sum(mrr_amount) FILTER (WHERE start_date <= DATE '2024-11-30' AND (end_date IS NULL OR end_date > DATE '2024-11-30')), 0) AS nov_2024,
       coalesce(sum(mrr_amount) FILTER (WHERE start_date <= DATE '2024-12-31' AND (end_date IS NULL OR end_date > DATE '2024-12-31')), 0) AS dec_2024
FROM saas.ravenstack_subscriptions GROUP BY 1 ORDER BY dec_2024 DESC

-- name: bridge
SELECT 1 AS step, 'Opening' AS movement, sum(nov_2024) AS amount FROM accounts
UNION ALL SELECT 2, 'New', sum(dec_2024) FILTER (WHERE nov_2024 = 0) FROM accounts
UNION ALL SELECT 3, 'Expansion', sum(greatest(dec_2024 - nov_2024, 0)) FILTER (WHERE nov_2024 > 0) FROM accounts
UNION ALL SELECT 4, 'Contraction', sum(least(dec_2024 - nov_2024, 0)) FILTER (WHERE dec_2024 > 0) FROM accounts
UNION ALL SELECT 5, 'Churn', -sum(CASE WHEN dec_2024 = 0 THEN nov_2024 ELSE 0 END) FROM accounts
UNION ALL SELECT 6, 'Closing', sum(dec_2024) FROM accounts
ORDER BY step

-- name: shrank
SELECT account_id, nov_2024, dec_2024, dec_2024 - nov_2024 AS change FROM accounts WHERE dec_2024 < nov_2024 ORDER BY change

-- name: retention
SELECT sum(dec_2024) / sum(dec_2023) AS nrr, sum(least(dec_2024, dec_2023)) / sum(dec_2023) AS grr, count(*) AS cohort,
       100 - 100.0 * sum(least(dec_2024, dec_2023)) / sum(dec_2023) AS lost_pct
FROM accounts WHERE dec_2023 > 0

-- name: top_ten
WITH top AS (SELECT * FROM accounts ORDER BY dec_2024 DESC LIMIT 10)
SELECT sum(dec_2024) AS mrr, avg(dec_2024) AS average, sum(dec_2024) / (SELECT sum(dec_2024) FROM accounts) AS share FROM top

-- name: plans
SELECT plan_tier, sum(mrr_amount) AS mrr, sum(seats) AS seats, sum(mrr_amount) / sum(sum(mrr_amount)) OVER () AS share,
       avg(CASE WHEN billing_frequency = 'annual' THEN 100.0 ELSE 0 END) AS annual_pct,
       sum(mrr_amount * CASE billing_frequency WHEN 'annual' THEN 12 ELSE 1 END) AS next_bill
FROM saas.ravenstack_subscriptions WHERE end_date IS NULL AND NOT is_trial GROUP BY 1 ORDER BY mrr DESC

-- name: price_rise
SELECT mrr, mrr * (1 + 8 / 100.0) AS raised, mrr * 0.08 * 12 AS extra_arr, mrr * 1.08 * (1 - 0.05) AS after_churn
FROM mrr WHERE month = DATE '2024-12-01'

-- name: target
SELECT arr, arr - 100000000 AS ahead, arr / 100000000 AS attainment FROM mrr WHERE month = DATE '2024-12-01'

-- name: open_items
SELECT customerid AS customer, invoicenumber AS invoice, invoiceamount AS amount, disputed, duedate AS due,
       date_diff('day', duedate, DATE '2013-06-30') AS days_overdue
FROM ar.wa_fn_usec_accounts_receivable WHERE invoicedate <= DATE '2013-06-30' AND settleddate > DATE '2013-06-30'
ORDER BY days_overdue DESC

-- name: ageing
SELECT b.bucket, coalesce(sum(o.amount), 0) AS amount, count(o.invoice) AS invoices
FROM (VALUES (1, 'Current', -9999, 0), (2, '1-30 days', 1, 30), (3, '31-60 days', 31, 60), (4, '61-90 days', 61, 90),
             (5, 'Over 90 days', 91, 9999)) AS b(place, bucket, low, high)
LEFT JOIN open_items o ON o.days_overdue BETWEEN b.low AND b.high
GROUP BY b.place, b.bucket ORDER BY b.place

-- name: receivables
SELECT sum(amount) AS total, count(*) AS invoices, sum(amount) FILTER (WHERE days_overdue > 0) AS overdue,
       sum(amount) FILTER (WHERE days_overdue > 0) / sum(amount) AS overdue_share, max(days_overdue) AS oldest
FROM open_items

-- name: debtors
SELECT customer, sum(amount) AS owed, count(*) AS invoices FROM open_items GROUP BY 1 ORDER BY owed DESC LIMIT 5

-- name: dso
WITH q AS (
  SELECT sum(invoiceamount) FILTER (WHERE invoicedate <= DATE '2013-09-30' AND settleddate > DATE '2013-09-30') AS ar,
         sum(invoiceamount) FILTER (WHERE invoicedate BETWEEN DATE '2013-07-01' AND DATE '2013-09-30') AS sales,
         sum(invoiceamount) FILTER (WHERE invoicedate BETWEEN DATE '2013-01-01' AND DATE '2013-09-30') AS ytd
  FROM ar.wa_fn_usec_accounts_receivable)
SELECT ar, sales, ar / sales * 92 AS days, ar / ytd * (date_diff('day', DATE '2013-01-01', DATE '2013-09-30') + 1) AS ytd_days FROM q

-- name: lateness
SELECT year(invoicedate) AS year, count(*) AS invoices, sum(invoiceamount) AS billed,
       sum(CASE WHEN dayslate > 0 THEN 1 ELSE 0 END) / count(*) AS late_rate, avg(daystosettle) AS days_to_pay,
       median(daystosettle) AS median_days
FROM ar.wa_fn_usec_accounts_receivable GROUP BY 1 ORDER BY 1

-- name: disputes
SELECT disputed, count(*) AS invoices, round(100.0 * count(*) FILTER (WHERE dayslate > 0) / count(*), 1) AS late_pct,
       avg(dayslate) AS days_late
FROM ar.wa_fn_usec_accounts_receivable GROUP BY 1 ORDER BY 1

-- name: countries
SELECT countrycode AS country, sum(invoiceamount) AS billed, avg(dayslate) AS days_late
FROM ar.wa_fn_usec_accounts_receivable GROUP BY 1 ORDER BY days_late DESC

-- name: variance
WITH b AS (SELECT dept_name, sum(total) AS budget FROM city.philadelphia_budgeted_department_spending_adopted WHERE fiscal_year = 2021 GROUP BY 1),
     a AS (SELECT dept_name, sum(total) AS actual FROM city.philadelphia_actual_department_spending WHERE fiscal_year = 2021 GROUP BY 1)
SELECT dept_name AS department, coalesce(budget, 0) AS budget, coalesce(actual, 0) AS actual,
       coalesce(budget, 0) - coalesce(actual, 0) AS variance
FROM b FULL JOIN a USING (dept_name) ORDER BY variance

-- name: city_total
SELECT sum(budget) AS budget, sum(actual) AS actual, sum(variance) AS variance, sum(variance) / sum(budget) AS rate,
       count(*) FILTER (WHERE variance < -0.1 * budget AND variance < -1000000) AS flagged
FROM variance

-- name: spending
SELECT fiscal_year, sum(total) AS spent, sum(class_100) AS class_100, sum(class_100) / sum(total) AS payroll_share,
       sum(class_100) / sum(total) - lag(sum(class_100) / sum(total)) OVER (ORDER BY fiscal_year) AS share_change
FROM city.philadelphia_actual_department_spending WHERE fiscal_year >= 2018 GROUP BY 1 ORDER BY 1

-- name: cagr
SELECT pow(max(spent) FILTER (WHERE fiscal_year = 2021) / max(spent) FILTER (WHERE fiscal_year = 2018), 1.0 / 3) - 1 AS rate FROM spending

-- name: suppliers
SELECT supplier, sum(amount) AS paid, count(*) AS payments, sum(amount) / sum(sum(amount)) OVER () AS share
FROM gov.cabinet_office_2015_09 GROUP BY 1 ORDER BY paid DESC

-- name: payments
SELECT sum(amount) AS total, count(*) AS lines, count(*) FILTER (WHERE amount >= 500000) AS large,
       sum(amount) FILTER (WHERE amount >= 500000) AS large_total, median(amount) AS median, min(amount) AS smallest
FROM gov.cabinet_office_2015_09

-- name: sizes
SELECT CASE WHEN amount < 50000 THEN 'Under £50k' WHEN amount < 250000 THEN '£50k–£250k' ELSE '£250k+' END AS band,
       count(*) AS payments, sum(amount) AS paid
FROM gov.cabinet_office_2015_09 GROUP BY 1 ORDER BY min(amount)

-- name: providers
SELECT providername AS provider, sum(billedcost) AS billed, sum(effectivecost) AS effective,
       sum(billedcost) / sum(sum(billedcost)) OVER () AS share, sum(billedcost) / 30 AS per_day
FROM cloud.focus_sample GROUP BY 1 ORDER BY billed DESC

-- name: services
SELECT providername AS provider, servicename AS service, sum(billedcost) AS billed FROM cloud.focus_sample GROUP BY 1, 2 ORDER BY billed DESC

-- name: ledger
SELECT date_trunc('quarter', journal_date) AS quarter, 'Q' || quarter(journal_date) || ' ' || year(journal_date) AS label,
       -sum(net_amount) FILTER (WHERE account_type = 'REVENUE') AS revenue,
       sum(net_amount) FILTER (WHERE account_type IN ('EXPENSE', 'DIRECTCOSTS')) AS costs,
       1 + sum(net_amount) FILTER (WHERE account_type IN ('EXPENSE', 'DIRECTCOSTS')) / sum(net_amount) FILTER (WHERE account_type = 'REVENUE') AS margin
FROM xero.xero_journal_line_data JOIN xero.xero_journal_data USING (journal_id)
WHERE year(journal_date) = 2020 GROUP BY 1, 2 ORDER BY 1

-- name: trial
SELECT sum(greatest(net_amount, 0)) AS debits, -sum(least(net_amount, 0)) AS credits, sum(net_amount) AS difference, count(*) AS lines
FROM xero.xero_journal_line_data

-- name: expenses
SELECT account_code AS code, account_name AS account, sum(net_amount) AS amount
FROM xero.xero_journal_line_data WHERE account_type = 'EXPENSE' GROUP BY 1, 2 ORDER BY amount DESC

-- name: invoiced
SELECT currency_code AS currency, sum(total) AS total, count(*) AS invoices FROM xero.xero_invoice_data
WHERE type = 'ACCREC' AND status IN ('PAID', 'AUTHORISED') GROUP BY 1 ORDER BY 1

-- name: shop
SELECT sum(quantity * unitprice) AS net, sum(quantity * unitprice) FILTER (WHERE invoiceno LIKE 'C%') AS returns,
       count(DISTINCT invoiceno) AS orders, sum(quantity) AS units, count(*) FILTER (WHERE unitprice = 0) AS free_lines,
       sum(quantity * unitprice) FILTER (WHERE customerid IS NULL) / sum(quantity * unitprice) AS anonymous,
       sum(quantity * unitprice) / 1.2 AS ex_vat
FROM shop.online_retail_2010_12_01

-- name: products
SELECT stockcode, description, sum(quantity * unitprice) AS sales FROM shop.online_retail_2010_12_01 GROUP BY 1, 2 ORDER BY sales DESC LIMIT 20

-- name: hours
SELECT hour(invoicedate) AS hour, sum(quantity * unitprice) AS sales FROM shop.online_retail_2010_12_01 GROUP BY 1 ORDER BY 1

-- name: fees
SELECT sum(amount) AS gross, sum(fee) AS fees, sum(amount) - sum(fee) AS net, sum(fee) / sum(amount) AS rate, count(*) AS charges,
       sum(amount * 0.029 + 0.30) AS expected
FROM pay.stripe_payments

-- name: owed
SELECT invoice, customer, amount, days_late FROM books.invoices ORDER BY amount DESC

-- name: fy26
SELECT sum(amount) AS billed, count(*) AS invoices, sum(amount) - 500 * 12 AS after_rent FROM books.invoices
WHERE issued >= DATE '2025-07-01' AND issued < DATE '2026-07-01'

-- name: movements
SELECT movement, amount FROM books.movements ORDER BY position

-- name: receipts
SELECT currency, sum(amount) AS received FROM books.receipts GROUP BY 1 ORDER BY 1

-- name: cohorts
WITH firsts AS (SELECT account_id, min(start_date) AS first_day FROM saas.ravenstack_subscriptions WHERE mrr_amount > 0 GROUP BY 1)
SELECT year(first_day) || '-H' || CASE WHEN month(first_day) <= 6 THEN 1 ELSE 2 END AS cohort, count(*) AS accounts,
       sum(dec_2024) AS mrr, sum(dec_2024) / count(*) AS per_account
FROM firsts JOIN accounts USING (account_id) GROUP BY 1 ORDER BY 1

-- name: projection
SELECT n AS months_out, mrr * pow(1.03, n) AS mrr FROM mrr, generate_series(1, 6) AS s(n) WHERE month = DATE '2024-12-01' ORDER BY n

-- name: trailing
SELECT avg(net_new) AS average, sum(net_new) / 3 AS by_three, max(net_new) AS best FROM mrr WHERE month >= DATE '2024-10-01'

-- name: deciles
SELECT decile, sum(dec_2024) AS mrr, sum(dec_2024) / sum(sum(dec_2024)) OVER () AS share
FROM (SELECT dec_2024, ntile(10) OVER (ORDER BY dec_2024 DESC) AS decile FROM accounts) GROUP BY 1 ORDER BY 1

-- name: seat_bands
SELECT CASE WHEN seats <= 10 THEN '1-10 seats' WHEN seats <= 50 THEN '11-50 seats' ELSE '51+ seats' END AS size,
       count(*) AS subscriptions, sum(mrr_amount) / nullif(sum(seats), 0) AS per_seat
FROM saas.ravenstack_subscriptions WHERE NOT is_trial GROUP BY 1 ORDER BY min(seats)

-- name: interest
SELECT sum(invoiceamount * dayslate / 365 * 0.06) AS cost, count(*) FILTER (WHERE dayslate > 0) AS late,
       count(*) FILTER (WHERE dayslate > 30) AS very_late, max(dayslate) AS worst
FROM ar.wa_fn_usec_accounts_receivable

-- name: repeats
SELECT supplier, amount, count(*) AS times FROM gov.cabinet_office_2015_09 GROUP BY 1, 2 HAVING count(*) > 1 ORDER BY amount DESC

-- name: commission
SELECT customer, amount, least(amount * 0.1, 250) AS commission FROM books.invoices ORDER BY amount DESC
