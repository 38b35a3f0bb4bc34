-- The subscription history, read once
SELECT @customer_name AS customer, start_date, end_date, mrr, currency, customer_id
FROM @subscription_periods
WHERE @in_scope
