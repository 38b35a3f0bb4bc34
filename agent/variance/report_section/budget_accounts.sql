-- The period's budget for each account, in the section that the profit and loss gives it; costs are negative
WITH budget AS (
    SELECT key AS account, account_type, coalesce(-sum(amount), 0) AS amount
    FROM budget_sides
    WHERE side = 'budget' AND in_period
    GROUP BY key, account_type
),
-- A budget may give an account another type than the ledger does. But income and a cost may also share a name.
typed AS (
    SELECT
        budget.*,
        CASE
            WHEN count(*) OVER (PARTITION BY account) > 1 OR same.account_type IS NOT NULL THEN budget.account_type
            WHEN budget.account_type = 'income' THEN 'expense'
            ELSE 'income'
        END AS ledger_type
    FROM budget
    LEFT JOIN (
        SELECT account, account_type FROM budget_categories UNION SELECT account, account_type FROM placed_totals
    ) AS same USING (account, account_type)
),
posted AS (
    SELECT account, account_type AS ledger_type, min(section) AS posted_in
    FROM placed_totals
    GROUP BY account, account_type
    HAVING count(DISTINCT section) = 1
),
-- An account with no entries in the period is not in the profit and loss, and is placed by the same rules.
placed AS (
    SELECT
        account,
        amount,
        CASE
            WHEN posted_in IS NOT NULL THEN posted_in
            WHEN category = 'revenue' THEN 'Revenue'
            WHEN category = 'cost_of_sales' THEN 'Cost of sales'
            WHEN category IN ('other_income', 'other_expense') THEN 'Other income and costs'
            WHEN category = 'operating_expense' OR account_type = 'expense' THEN 'Operating costs'
            ELSE 'Revenue'
        END AS section
    FROM (
        SELECT typed.*, posted_in, coalesce(group_category, account_category) AS category
        FROM typed
        LEFT JOIN posted USING (account, ledger_type)
        LEFT JOIN @groups AS grouped USING (account)
        LEFT JOIN (SELECT account, account_type AS ledger_type, account_category FROM budget_categories) AS known
            USING (account, ledger_type)
    )
)
SELECT section, account, sum(amount) AS amount FROM placed GROUP BY section, account ORDER BY section, abs(sum(amount)) DESC, account
