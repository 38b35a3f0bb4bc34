-- The drivers added up, against the variance that they are to explain
SELECT expected, found, found - expected AS difference
FROM (SELECT change AS expected FROM @figures WHERE figure_id = $figure_id),
    (SELECT sum(effect) AS found FROM variance_drivers)
