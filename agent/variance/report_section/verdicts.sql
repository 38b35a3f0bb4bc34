-- Whether each key figure is material, and whether its move is favourable (F) or unfavourable (U)
WITH judged AS (
    SELECT
        -- An account may have the name of a total, or of another account.
        figure || CASE WHEN count(*) OVER (PARTITION BY figure) > 1 THEN aside ELSE '' END AS figure,
        figure_id, name, part, has_actual, has_against, total,
        alert IN ('move', 'level') AND coalesce(
            CASE
                WHEN change IS NOT NULL THEN change <> 0 AND (@moved)
                -- With a value in only one period there is no move to measure, but there is news.
                WHEN @compared THEN @is_large(coalesce(actual, against))
            END,
            false
        ) AS moved,
        coalesce(CASE alert WHEN 'level' THEN @is_large(actual) WHEN 'any' THEN actual <> 0 END, false) AS stands,
        CASE WHEN better <> 0 AND change <> 0 THEN (change > 0) = (better > 0) END AS favourable
    FROM @figures
    JOIN (SELECT figure_id, name, part, has_actual, has_against FROM @paired) AS sides USING (figure_id)
    JOIN @parts AS parts USING (part)
)
SELECT
    *,
    moved OR stands AS material,
    concat_ws(', ', CASE WHEN favourable THEN 'F' WHEN NOT favourable THEN 'U' END, CASE WHEN moved OR stands THEN 'material' END) AS verdict
FROM judged
ORDER BY figure_id
