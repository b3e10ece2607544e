-- Dead objects that something still holds, as heaprules/dead.h finds them in each Java dump.

-- The dumps of Android apps. In any other, nothing can be told to be dead.
CREATE TABLE _dead_search(dump_id INTEGER PRIMARY KEY);

-- Objects of one class with the same holders. `leak` counts from 1 in each dump.
CREATE TABLE _dead_leak(
  dump_id INTEGER NOT NULL,
  leak INTEGER NOT NULL,
  class TEXT NOT NULL,
  reason TEXT NOT NULL,
  signature TEXT NOT NULL,
  blame TEXT NOT NULL,
  strength TEXT NOT NULL,
  count INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  native_bytes INTEGER NOT NULL,
  PRIMARY KEY (dump_id, leak)
) WITHOUT ROWID;

-- One path for each holder. `path` and `step` count from 1.
CREATE TABLE dead_object_step(
  dump_id INTEGER NOT NULL,
  leak INTEGER NOT NULL,
  path INTEGER NOT NULL,
  step INTEGER NOT NULL,
  holder TEXT NOT NULL,
  strength TEXT NOT NULL,
  field TEXT,
  class TEXT NOT NULL,
  detail TEXT,
  state TEXT NOT NULL,
  suspect INTEGER NOT NULL,
  PRIMARY KEY (dump_id, leak, path, step)
) WITHOUT ROWID;

CREATE VIEW dead_object AS
SELECT d.id AS dump_id, d.upid, d.number AS dump, d.ts, l.leak, l.class, l.count,
  l.bytes + l.native_bytes AS retained_bytes, l.native_bytes AS retained_native_bytes,
  (SELECT group_concat(s.holder, ', ') FROM dead_object_step s
   WHERE s.dump_id = l.dump_id AND s.leak = l.leak AND s.step = 1) AS holders,
  l.signature, l.blame, l.strength, l.reason
FROM _dump d JOIN _dead_leak l ON l.dump_id = d.id
WHERE d.whole;
