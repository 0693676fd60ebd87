-- Every evaluation. On a corpus version, a name stands for the detector that was asked for last.
SELECT
    evaluations.*,
    detector_id = first_value(detector_id) OVER (
        PARTITION BY version_id, detector ORDER BY requested_at DESC
    ) AS is_latest
FROM store.evaluations
