-- What the budget and the ledger hold for the period
SELECT *
FROM (
    SELECT
        count(*) AS budget_lines,
        string_agg(DISTINCT currency, ',') AS budget_currencies,
        string_agg(DISTINCT coalesce(@version, '(none)'), ', ') AS versions,
        count(DISTINCT coalesce(@version, '(none)')) AS version_count,
        count(*) FILTER (WHERE end_date <= start_date) AS empty_periods,
        first(start_date ORDER BY start_date, end_date) FILTER (WHERE split) AS split_start,
        first(end_date ORDER BY start_date, end_date) FILTER (WHERE split) AS split_end
    FROM (
        SELECT *, start_date < $start OR end_date > $after AS split
        FROM @budget_lines
        WHERE start_date < $after AND (end_date > $start OR start_date >= $start) AND @budget_scope
    )
), (
    SELECT
        count(amount) AS ledger_lines,
        string_agg(DISTINCT currency, ',') AS ledger_currencies,
        max(date) AS last_entry
    FROM @ledger_lines
    WHERE date >= $start AND date < $after AND @ledger_scope
)
