-- Budget and actual side by side, with what is found on only one side
WITH lines AS (
    SELECT 'budget' AS side, coalesce(@by, @unnamed) AS key, account_type, amount
    FROM @budget_lines
    WHERE start_date >= $start AND start_date < $after AND @budget_scope
    UNION ALL
    SELECT 'actual', coalesce(@by, @unnamed), account_type, amount
    FROM @ledger_lines
    WHERE date >= $start AND date < $after AND @ledger_scope
),
signed AS (
    -- Costs are positive. Where a key has income too, it is income less costs.
    SELECT side, key, earns, CASE WHEN earns THEN -amount ELSE amount END AS amount
    FROM (SELECT *, bool_or(account_type = 'income') OVER (PARTITION BY key) AS earns FROM lines)
),
totals AS (
    SELECT
        key,
        earns,
        coalesce(sum(amount) FILTER (WHERE side = 'budget'), 0) AS budget,
        coalesce(sum(amount) FILTER (WHERE side = 'actual'), 0) AS actual,
        CASE
            WHEN NOT bool_or(side = 'budget') THEN 'not in the budget'
            WHEN NOT bool_or(side = 'actual') THEN 'not in the ledger'
        END AS unmatched
    FROM signed
    GROUP BY key, earns
)
SELECT
    key,
    budget,
    actual,
    CASE WHEN earns THEN actual - budget ELSE budget - actual END AS variance,
    CASE WHEN earns THEN 'income, less any costs' ELSE 'costs' END AS measure,
    unmatched
FROM totals
