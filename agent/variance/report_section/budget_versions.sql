-- The versions that the budget has
SELECT DISTINCT version FROM @budget_lines WHERE version IS NOT NULL ORDER BY version
