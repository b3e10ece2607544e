-- Summaries of Java heaps. Every dump has them, whether or not it kept its objects.
-- In both kinds of tree, a node means the same in every dump of its process, ids are dense from 0,
-- and a parent's id is lower than its children's.

-- The classes of a process, across its dumps. Statics belong to the type java.lang.Class<NAME>.
CREATE TABLE _java_type(
  id INTEGER PRIMARY KEY,
  upid INTEGER NOT NULL,
  name TEXT,
  deobfuscated_name TEXT,
  location TEXT,
  kind TEXT
);
CREATE VIEW java_type AS
SELECT id, upid, coalesce(deobfuscated_name, name, '') AS name, location, kind FROM _java_type;

-- A name includes the declaring class: "a.B.next".
CREATE TABLE _java_field(
  id INTEGER PRIMARY KEY,
  name TEXT,
  type_name TEXT,
  deobfuscated_name TEXT
);
CREATE VIEW java_field AS SELECT id, coalesce(deobfuscated_name, name) AS name FROM _java_field;

-- A class in a dump. A dump's rows are one range of ids.
CREATE TABLE _java_class(
  id INTEGER PRIMARY KEY,
  dump_id INTEGER NOT NULL,
  type_id INTEGER NOT NULL,
  superclass_id INTEGER,
  classloader_id INTEGER,
  count INTEGER, bytes INTEGER, native_bytes INTEGER,
  live_count INTEGER, live_bytes INTEGER, live_native_bytes INTEGER,
  retained_count INTEGER, retained_bytes INTEGER, retained_native_bytes INTEGER,
  extends_id INTEGER -- as its type declares; superclass_id is Perfetto's, found by class objects
);
CREATE INDEX _java_class_by_dump ON _java_class(dump_id);

-- Each class that a dump knows, with or without instances. Live means reachable. Retained bytes
-- would be freed with all the instances. Native bytes are those registered with ART.
CREATE VIEW heap_class AS
SELECT d.id AS dump_id, d.upid, d.number AS dump, d.ts, c.id AS class_id, c.type_id,
  t.name AS class, t.location, c.live_count, c.live_bytes, c.live_native_bytes, c.retained_bytes,
  c.retained_native_bytes, c.count - c.live_count AS garbage_count,
  c.bytes - c.live_bytes AS garbage_bytes
FROM _dump d JOIN _java_class c ON c.dump_id = d.id LEFT JOIN java_type t ON t.id = c.type_id
WHERE d.whole;

-- Perfetto's two class trees, which are the Java flame graphs. A child of its parent's class joins
-- the parent's node.
CREATE TABLE java_tree_node(
  id INTEGER PRIMARY KEY,
  parent_id INTEGER,
  upid INTEGER NOT NULL,
  by_dominator INTEGER NOT NULL, -- 0: by shortest path from a root
  type_id INTEGER NOT NULL,      -- a java_type
  is_native INTEGER NOT NULL,    -- the child "[native] NAME", for its parent's native bytes
  root_type TEXT,
  heap_type TEXT
);
CREATE TABLE java_tree_size(
  dump_id INTEGER NOT NULL,
  node_id INTEGER NOT NULL,
  self_count INTEGER NOT NULL,
  self_bytes INTEGER NOT NULL,
  total_count INTEGER NOT NULL,
  total_bytes INTEGER NOT NULL,
  PRIMARY KEY (dump_id, node_id)
) WITHOUT ROWID;

-- Shortest paths from the roots, with field names. They start at a local variable only where no
-- field leads to the object. Objects of one class, held through one field by
-- objects of one node, share a node. Chains fold: an object joins its holder's node if both are of
-- one class, and a run of up to eight steps that repeats is kept once.
CREATE TABLE java_path_node(
  id INTEGER PRIMARY KEY,
  parent_id INTEGER,
  upid INTEGER NOT NULL,
  field_id INTEGER,         -- a java_field; NULL for a root and for an array's element
  type_id INTEGER NOT NULL, -- a java_type
  root_type TEXT            -- for a root
);
CREATE TABLE java_path_size(
  dump_id INTEGER NOT NULL,
  node_id INTEGER NOT NULL,
  self_count INTEGER NOT NULL,
  self_bytes INTEGER NOT NULL,
  native_bytes INTEGER NOT NULL,
  retained_bytes INTEGER NOT NULL, -- dominated by these objects, native bytes included
  PRIMARY KEY (dump_id, node_id)
) WITHOUT ROWID;

-- Each Java dump. An OutOfMemoryError can leave a row that has no graph, and so no dump_id.
CREATE TABLE _java_dump(
  id INTEGER PRIMARY KEY,
  dump_id INTEGER UNIQUE,
  upid INTEGER NOT NULL,
  ts INTEGER NOT NULL,
  reason TEXT,
  heap_size INTEGER,
  truncated INTEGER NOT NULL,
  first_object INTEGER, -- NULL unless it has plain rows
  end_object INTEGER
);

-- Objects that a dump mentions but never defines. Perfetto counts them in the trace's first class,
-- with a size of -1.
CREATE TABLE _java_undefined(
  dump_id INTEGER PRIMARY KEY,
  count INTEGER, bytes INTEGER, native_bytes INTEGER,
  live_count INTEGER, live_bytes INTEGER, live_native_bytes INTEGER,
  retained_count INTEGER, retained_bytes INTEGER, retained_native_bytes INTEGER
);

-- Kept for every dump. object_id finds a row of heap_graph_object only where the dump has those.
CREATE TABLE _java_bitmap(
  id INTEGER PRIMARY KEY,
  dump_id INTEGER NOT NULL,
  object_id INTEGER NOT NULL UNIQUE,
  is_bitmap INTEGER NOT NULL, -- 0 for an object of another class that has a bitmap's fields
  width INTEGER, height INTEGER, bitmap_id INTEGER, source_id INTEGER,
  self_size INTEGER, native_size INTEGER, reachable INTEGER
);

CREATE TABLE android_heap_graph_java_oome_details(
  id INTEGER PRIMARY KEY, heap_graph_id INTEGER, allocation_size_bytes INTEGER,
  total_bytes_free INTEGER, free_bytes_until_oom INTEGER, error_msg TEXT
);

CREATE TABLE heap_graph_thread_callsite(
  id INTEGER PRIMARY KEY, heap_graph_id INTEGER, utid INTEGER, callsite_id INTEGER
);
