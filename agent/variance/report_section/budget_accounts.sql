-- The period's budget for each account, in the section that the profit and loss gives it; costs are negative
WITH budget AS (
    SELECT key AS account, account_type, -sum(amount) AS amount
    FROM budget_sides
    WHERE side = 'budget' AND in_period
    GROUP BY key, account_type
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
        SELECT budget.*, posted_in, coalesce(group_category, account_category) AS category
        FROM budget
        LEFT JOIN (SELECT account, min(section) AS posted_in FROM pnl_accounts GROUP BY account HAVING count(*) = 1) AS posted
            USING (account)
        LEFT JOIN @groups AS grouped USING (account)
        LEFT JOIN budget_categories USING (account)
    )
)
SELECT section, account, sum(amount) AS amount FROM placed GROUP BY section, account ORDER BY section, abs(sum(amount)) DESC, account
