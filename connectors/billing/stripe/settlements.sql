WITH issued AS (
    SELECT id, customer_id, status, issue_date, paid_date, total, amount_paid, currency,
        starting_balance, ending_balance
    FROM invoices
    WHERE status NOT IN ('draft', 'void')
),

recorded AS (
    SELECT invoice_id, date, amount, currency, 'payment' AS kind
    FROM invoice_payments
    WHERE status = 'paid'
    UNION ALL
    -- The part of a credit note that came after payment went back to the customer: it settled nothing.
    SELECT invoice_id, issue_date, pre_payment_amount, currency, 'credit_note'
    FROM credit_notes
    WHERE status <> 'void' AND pre_payment_amount <> 0
    UNION ALL
    SELECT id, issue_date, ending_balance - starting_balance, currency, 'customer_balance'
    FROM issued
    WHERE ending_balance <> starting_balance
),

explained AS (
    SELECT invoice_id, currency, sum(amount) AS amount,
        sum(CASE WHEN kind = 'payment' THEN amount ELSE 0 END) AS paid
    FROM recorded
    GROUP BY invoice_id, currency
),

settled AS (
    SELECT invoice_id, date, amount, currency, kind
    FROM recorded
    UNION ALL
    -- Money that the invoice shows and no record explains. Only a paid invoice gives it a date.
    SELECT i.id, i.paid_date,
        CASE WHEN i.status = 'paid' THEN i.total - coalesce(e.amount, 0) ELSE i.amount_paid - coalesce(e.paid, 0) END,
        i.currency, 'marked_paid'
    FROM issued AS i
    LEFT JOIN explained AS e ON e.invoice_id = i.id AND e.currency = i.currency
    WHERE (i.status = 'paid' AND i.total > coalesce(e.amount, 0))
        OR (i.status = 'paid' AND i.total < 0 AND e.amount IS NULL)
        OR (i.status <> 'paid' AND i.amount_paid > coalesce(e.paid, 0))
)

SELECT s.invoice_id, s.date, s.amount, s.currency, i.customer_id, s.kind
FROM settled AS s
LEFT JOIN invoices AS i ON i.id = s.invoice_id
WHERE CASE
    WHEN i.status IN ('draft', 'void') THEN FALSE
    WHEN s.date IS NULL THEN error('Stripe shows money paid on invoice ' || s.invoice_id || ' but not when, so what was owed on a given day cannot be told.')
    ELSE TRUE
END
