-- Java objects and references. A dump's objects are one range of ids, and so are its references,
-- and an object's.

-- Every dump's packed graph, unless none was asked for. heapgraph/packed.h describes the form.
CREATE TABLE _java_graph(
  dump_id INTEGER PRIMARY KEY,
  first_class INTEGER NOT NULL,
  first_object INTEGER NOT NULL,
  first_reference INTEGER NOT NULL,
  class_count INTEGER NOT NULL,
  object_count INTEGER NOT NULL,
  reference_count INTEGER NOT NULL
);
CREATE TABLE _java_block(id INTEGER PRIMARY KEY, data BLOB NOT NULL);

-- The same as plain rows, for the dumps that keep them. Ids come last because rows go in faster so.
CREATE TABLE _object(
  dump_id INTEGER,
  class_id INTEGER,
  self_size INTEGER,
  native_size INTEGER,
  first_reference INTEGER,
  reference_count INTEGER,
  place INTEGER,         -- (15 - root type) * 4 + heap type, so that most objects have 0 or 1
  root_distance INTEGER, -- -1 if unreachable
  idom_id INTEGER,
  dominated_count INTEGER,
  dominated_bytes INTEGER, -- less its own, so that a leaf has 0, which takes no room
  dominated_native_bytes INTEGER,
  depth INTEGER,
  id INTEGER PRIMARY KEY
);

CREATE TABLE _reference(
  link INTEGER, -- its position among its owner's references; or for the first, -1 - the owner
  owned_id INTEGER,
  field_id INTEGER,
  id INTEGER PRIMARY KEY
);

-- CREATE INDEX would read and sort what was just written, which takes longer than writing it. So
-- each index is filled, in key order, as a table with the same form on disk, and finish.sql then
-- declares it to be the index.
CREATE TABLE _reference_by_target(owned_id, id, PRIMARY KEY (owned_id, id)) WITHOUT ROWID;
CREATE TABLE _object_by_dominator(idom_id, id, PRIMARY KEY (idom_id, id)) WITHOUT ROWID;
