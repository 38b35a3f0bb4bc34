-- The whole budget, against the part of it whose periods have any actuals; both without signs
WITH periods AS (
    SELECT start_date, end_date, sum(abs(amount)) AS budget
    FROM @budget_lines
    WHERE start_date >= $start AND start_date < $after AND @budget_scope
    GROUP BY start_date, end_date
),
days AS (
    SELECT DISTINCT date FROM @ledger_lines WHERE date >= $start AND date < $after AND @ledger_scope
)
SELECT expected, found, found - expected AS difference
FROM (SELECT sum(budget) AS expected FROM periods), (
    SELECT coalesce(sum(budget), 0) AS found
    FROM periods SEMI JOIN days ON date >= start_date AND date < end_date
)
