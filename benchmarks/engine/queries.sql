-- A line with two dashes names a query. The trace opens the last column of its first row.

-- total costs
SELECT sum(amount) AS costs FROM books.ledger WHERE account_type = 'expense';

-- billings by currency
SELECT currency, count(*) AS invoices, sum(total) AS billed
FROM books.invoices WHERE status NOT IN ('draft', 'void') GROUP BY ALL ORDER BY ALL;

-- billings by month
SELECT CAST(date_trunc('month', issue_date) AS DATE) AS month, currency, sum(total) AS billed
FROM books.invoices WHERE status IN ('paid', 'open') GROUP BY ALL ORDER BY ALL;

-- one quarter, by instant
SELECT plan, sum(total) AS billed FROM books.invoices
WHERE currency = 'USD' AND status = 'paid' AND created_at >= DATE '2024-01-01' AND created_at < DATE '2024-04-01'
GROUP BY ALL ORDER BY ALL;

-- profit and loss
SELECT year(date) AS year,
       -sum(amount) FILTER (WHERE account_type = 'income') AS income,
       sum(amount) FILTER (WHERE account_type = 'expense') AS costs,
       -sum(amount) AS profit
FROM books.ledger GROUP BY ALL ORDER BY ALL;

-- trial balance
SELECT account, sum(CASE WHEN amount < 0 THEN -amount ELSE 0 END) AS credit,
       sum(CASE WHEN amount > 0 THEN amount ELSE 0 END) AS debit, sum(amount) AS balance
FROM books.ledger WHERE date <= DATE '2024-06-30' GROUP BY ALL ORDER BY ALL;

-- margin by department
SELECT department, sum(amount) / sum(amount) FILTER (WHERE account_type = 'income') AS margin
FROM books.ledger GROUP BY ALL ORDER BY ALL;

-- top ten customers
SELECT c.name, sum(i.total) AS billed
FROM books.invoices i JOIN books.customers c ON c.id = i.customer_id
WHERE i.currency = 'USD' AND i.status = 'paid' GROUP BY ALL ORDER BY billed DESC LIMIT 10;

-- share by segment
SELECT c.segment, sum(i.total) / sum(sum(i.total)) OVER () AS share
FROM books.invoices i LEFT JOIN books.customers c ON c.id = i.customer_id
WHERE i.currency = 'EUR' GROUP BY c.segment ORDER BY 1;

-- ageing
SELECT CASE WHEN DATE '2024-12-31' - due_date <= 0 THEN 'current'
            WHEN DATE '2024-12-31' - due_date <= 30 THEN '1-30'
            WHEN DATE '2024-12-31' - due_date <= 60 THEN '31-60' ELSE 'over 60' END AS bucket,
       sum(total) AS owed
FROM books.invoices WHERE status = 'open' AND currency = 'USD' GROUP BY ALL ORDER BY ALL;

-- price times quantity
SELECT plan, currency, sum(seats * unit_price - discount) AS net
FROM books.invoices WHERE status = 'paid' GROUP BY ALL ORDER BY ALL;

-- average invoice
SELECT plan, avg(total) AS average FROM books.invoices
WHERE currency = 'USD' AND status = 'paid' GROUP BY ALL ORDER BY ALL;

-- median invoice
SELECT plan, median(total) AS middle FROM books.invoices
WHERE currency = 'GBP' AND status = 'paid' GROUP BY ALL ORDER BY ALL;

-- paying customers
SELECT year(issue_date) AS year, count(DISTINCT customer_id) AS customers
FROM books.invoices WHERE status = 'paid' GROUP BY ALL ORDER BY ALL;

-- growth on last month
WITH monthly AS (
  SELECT CAST(date_trunc('month', date) AS DATE) AS month, -sum(amount) AS income
  FROM books.ledger WHERE account_type = 'income' GROUP BY ALL)
SELECT month, income / lag(income) OVER (ORDER BY month) - 1 AS growth FROM monthly ORDER BY month DESC;

-- running balance by day
SELECT date, sum(sum(amount)) OVER (ORDER BY date) AS balance
FROM books.ledger GROUP BY date ORDER BY date DESC;

-- flux on last year
SELECT account, department,
       sum(amount) FILTER (WHERE year(date) = 2024) - sum(amount) FILTER (WHERE year(date) = 2023) AS change
FROM books.ledger GROUP BY ALL ORDER BY abs(change) DESC LIMIT 20;

-- revenue bridge
WITH customer AS (
  SELECT customer_id,
         coalesce(sum(total) FILTER (WHERE issue_date < DATE '2024-03-01'), 0) AS earlier,
         coalesce(sum(total) FILTER (WHERE issue_date >= DATE '2024-03-01'), 0) AS later
  FROM books.invoices
  WHERE currency = 'USD' AND status = 'paid' AND issue_date >= DATE '2024-02-01' AND issue_date < DATE '2024-04-01'
  GROUP BY ALL)
SELECT CASE WHEN earlier = 0 THEN 'new' WHEN later = 0 THEN 'churn'
            WHEN later > earlier THEN 'expansion' ELSE 'contraction' END AS movement,
       sum(later - earlier) AS amount
FROM customer GROUP BY ALL ORDER BY ALL;

-- months on a spine
WITH monthly AS (
  SELECT CAST(date_trunc('month', date) AS DATE) AS month, sum(amount) AS costs
  FROM books.ledger WHERE account = '5500' GROUP BY ALL)
SELECT CAST(m AS DATE) AS month, coalesce(costs, 0) AS costs
FROM generate_series(DATE '2024-01-01', DATE '2024-12-01', INTERVAL 1 MONTH) AS spine(m)
LEFT JOIN monthly ON monthly.month = m ORDER BY 1;

-- largest invoices
SELECT id, customer_id, total FROM books.invoices WHERE currency = 'USD' ORDER BY total DESC, id LIMIT 25;

-- one customer's statement
SELECT id, issue_date, sum(total) OVER (ORDER BY issue_date, id) AS running
FROM books.invoices WHERE customer_id = 'C1200' ORDER BY issue_date DESC, id DESC;

-- billed less collected
SELECT currency, sum(amount) AS open FROM (
  SELECT currency, total AS amount FROM books.invoices WHERE status IN ('paid', 'open')
  UNION ALL SELECT currency, -amount FROM books.payments)
GROUP BY ALL ORDER BY ALL;

-- collected by plan
SELECT i.plan, p.currency, sum(p.amount) AS collected
FROM books.payments p JOIN books.invoices i ON i.id = p.invoice_id GROUP BY ALL ORDER BY ALL;

-- invoices with no payment
SELECT currency, sum(total) AS unpaid FROM books.invoices i
WHERE status = 'open' AND NOT EXISTS (SELECT 1 FROM books.payments p WHERE p.invoice_id = i.id)
GROUP BY ALL ORDER BY ALL;

-- above the average
SELECT count(*) AS lines FROM books.ledger
WHERE account_type = 'expense' AND amount > (SELECT avg(amount) FROM books.ledger WHERE account_type = 'expense');

-- latest invoice of each customer
SELECT currency, sum(total) AS latest FROM (
  SELECT currency, total FROM books.invoices WHERE status = 'paid'
  QUALIFY row_number() OVER (PARTITION BY customer_id ORDER BY created_at DESC) = 1)
GROUP BY ALL ORDER BY ALL;

-- row by row: converted at each record's rate
SELECT sum(total / fx_rate) AS converted FROM books.invoices WHERE currency = 'EUR' AND status = 'paid';

-- row by row: average price of a seat
SELECT plan, avg(total / seats) AS price FROM books.invoices
WHERE currency = 'USD' AND status = 'paid' GROUP BY ALL ORDER BY ALL;
