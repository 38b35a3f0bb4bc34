-- Each account's balance by counterparty, or by kind of document where a line names none
SELECT account, account_type, counterparty, @reported(sum(amount), $end) AS amount
FROM (
    SELECT
        account, account_type, currency, @usual(amount) AS amount,
        coalesce(nullif(counterparty, ''), document_type || ', no counterparty') AS party,
        -- A balance in another currency moves with the closing rate, though nothing was posted.
        CASE
            WHEN @converted THEN concat_ws(', ', party, currency || ' with exchange differences')
            ELSE party
        END AS counterparty
    FROM @ledger_lines
    WHERE date <= $end AND account_type IN ('asset', 'liability', 'equity') AND @scope
)
GROUP BY account, account_type, counterparty, currency
