-- The history file: a few figures from each run. It is a file format of its own. This is version 1,
-- which runs_2.sql then brings up to date, so that new files and old ones are alike.

CREATE TABLE run(
  id INTEGER PRIMARY KEY,    -- in the order that they were added
  label TEXT NOT NULL,
  added_at TEXT NOT NULL,    -- UTC, as 2030-01-31T12:00:00Z
  outcome TEXT NOT NULL,     -- 'pass', 'fail' or 'inconclusive'
  whole INTEGER NOT NULL,    -- 0 if data was lost, and the figures may be too low
  app TEXT NOT NULL,
  device_model TEXT NOT NULL,
  android_sdk INTEGER NOT NULL,
  abi TEXT NOT NULL,
  sampling_interval INTEGER NOT NULL
);

-- name is 'native', 'java', 'rss' or 'anon+swap' for a peak, or else a budget as it was typed.
CREATE TABLE figure(
  run_id INTEGER NOT NULL REFERENCES run(id),
  name TEXT NOT NULL,
  value REAL NOT NULL,
  unit TEXT NOT NULL,        -- 'bytes', 'count', 'bytes_per_second' or 'bytes_per_repetition'
  PRIMARY KEY (run_id, name)
) WITHOUT ROWID;

CREATE VIEW history AS
SELECT run_id, label, added_at, outcome, whole, app, name, value, unit
FROM run JOIN figure ON run_id = run.id;
