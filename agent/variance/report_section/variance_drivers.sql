-- The drivers of a key figure's variance, with the figure's own sign
SELECT
    CASE WHEN starts_with(driver, $own_name) THEN substr(driver, length($own_name) + 1) ELSE driver END AS driver,
    role,
    @signed(after) AS actual,
    @signed(before) AS against,
    @signed(effect) AS effect
FROM change_drivers
