-- The latest days on which a file has a record
SELECT DISTINCT day FROM (@days) WHERE day <= $today ORDER BY day DESC LIMIT 250
