-- Each key figure of the period beside the one with the same label in what it is set against
WITH ours AS (
    @ours
),
theirs AS (
    @theirs
)
SELECT
    coalesce(ours.figure, theirs.figure) AS figure,
    coalesce(ours.figure_id, theirs.figure_id) AS figure_id,
    coalesce(ours.name, theirs.name) AS name,
    ours.value AS actual,
    theirs.value AS against,
    ours.figure_id IS NOT NULL AS has_actual,
    theirs.figure_id IS NOT NULL AS has_against,
    coalesce(ours.part, theirs.part) AS part
FROM ours FULL JOIN theirs ON ours.figure_id = theirs.figure_id
WHERE ours.wanted OR theirs.wanted
ORDER BY coalesce(ours.part, theirs.part), ours.place NULLS LAST, theirs.place
