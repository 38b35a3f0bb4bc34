-- The drivers of a key figure's variance, with the figure's own sign
SELECT
    -- Under the figure's own heading, its name and the kind of each driver go without saying.
    replace(
        CASE WHEN starts_with(driver, $own_name) THEN substr(driver, length($own_name) + 1) ELSE driver END, $kind, ''
    ) AS driver,
    role,
    @signed(after) AS actual,
    @signed(before) AS against,
    @signed(effect) AS effect
FROM change_drivers
