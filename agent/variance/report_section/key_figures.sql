-- The key figures and their variances; a percentage is of the base without its sign
SELECT
    figure,
    figure_id,
    actual,
    against,
    @change AS change,
    CASE WHEN sign(coalesce(actual, 0)) * sign(against) >= 0 THEN change / abs(against) END AS percent
FROM @paired
