-- The largest counterparties in the actuals of each line that is materially off budget, in their own currencies
WITH parties AS (
    SELECT
        @line AS name,
        account_type,
        coalesce(nullif(counterparty, ''), nullif(description, ''), '(no counterparty)') AS party,
        currency,
        sum(CASE WHEN account_type = 'expense' THEN amount ELSE -amount END) AS amount
    FROM @actuals
    GROUP BY ALL
),
ranked AS (
    SELECT
        -- Income and costs are both positive, so a line that has both says which is which.
        name || CASE
            WHEN min(account_type) OVER (PARTITION BY name) = max(account_type) OVER (PARTITION BY name) THEN ''
            WHEN account_type = 'income' THEN ': income'
            ELSE ': costs'
        END AS line,
        party,
        currency,
        amount,
        row_number() OVER (PARTITION BY name, account_type, currency ORDER BY abs(amount) DESC, party) AS place
    FROM parties
    WHERE amount <> 0 AND name IN (SELECT name FROM key_amounts_verdicts WHERE material AND NOT total)
)
SELECT line, party, amount FROM ranked WHERE place <= 3 ORDER BY line, currency, place
