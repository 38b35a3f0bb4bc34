-- The largest counterparties in the actuals of each line that is materially off budget, in their own currencies
SELECT line, party, amount
FROM (
    SELECT
        @line AS line,
        coalesce(nullif(counterparty, ''), nullif(description, ''), '(no counterparty)') AS party,
        currency,
        sum(CASE WHEN account_type = 'expense' THEN amount ELSE -amount END) AS amount
    FROM @actuals
    GROUP BY ALL
)
WHERE amount <> 0 AND line IN (SELECT figure FROM key_amounts_verdicts WHERE material AND NOT total)
QUALIFY row_number() OVER (PARTITION BY line, currency ORDER BY abs(amount) DESC, party) <= 3
ORDER BY line, currency, row_number() OVER (PARTITION BY line, currency ORDER BY abs(amount) DESC, party)
