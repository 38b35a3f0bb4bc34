-- How many key figures there are, and how many of them are material
SELECT count(*) AS figures, count(*) FILTER (WHERE material) AS material
FROM (@verdicts) AS verdicts
