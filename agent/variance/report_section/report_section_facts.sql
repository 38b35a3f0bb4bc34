-- What the section covers
SELECT
    $period AS period, $start AS first_day, $end AS last_day, $against AS against, $threshold AS threshold,
    $compared_with AS compared_with, $during AS during, $lead AS lead_id, $told AS told_ids, $results AS results,
    $short AS short_files
