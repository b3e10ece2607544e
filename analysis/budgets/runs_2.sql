-- From version 1 of the history file to version 2.

-- Figures of one name compare only if this is equal. It is 2 for those whose meaning has changed:
-- Java sizes count registered native bytes, instances count subclasses, leaks count dead objects,
-- and a baseline's figure is a lasting size.
ALTER TABLE figure ADD COLUMN definition INTEGER NOT NULL DEFAULT 1;
-- For a Java size or its growth: the part of `value` that is registered native bytes.
ALTER TABLE figure ADD COLUMN registered_native REAL;

DROP VIEW history;
CREATE VIEW history AS
SELECT run_id, label, added_at, outcome, whole, app, name, value, unit, definition,
  registered_native
FROM run JOIN figure ON run_id = run.id;

PRAGMA user_version = 2;
