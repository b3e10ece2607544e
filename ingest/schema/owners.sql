-- Whom each reachable byte of a Java dump is charged to, as heaprules/owners.h has it.

CREATE TABLE _java_owner(
  dump_id INTEGER NOT NULL,
  name TEXT NOT NULL,
  count INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  native_bytes INTEGER NOT NULL,
  PRIMARY KEY (dump_id, name)
) WITHOUT ROWID;

CREATE VIEW heap_owner AS
SELECT d.id AS dump_id, d.upid, d.number AS dump, d.ts, o.name AS owner, o.count,
  o.bytes + o.native_bytes AS retained_bytes, o.native_bytes AS retained_native_bytes
FROM _dump d JOIN _java_owner o ON o.dump_id = d.id
WHERE d.whole;
