-- The category that the ledger gives each account of income or costs
SELECT @account AS account, account_type, min(account_category) AS account_category
FROM @known
WHERE @wanted
GROUP BY ALL
