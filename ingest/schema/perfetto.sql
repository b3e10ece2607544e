-- Perfetto's built-in heap tables, over our compact ones.

CREATE VIEW heap_profile_allocation AS
SELECT a.id, w.ts_end AS ts, w.upid, coalesce(w.heap_name, 'unknown') AS heap_name, a.callsite_id,
  a.count, a.size
FROM _allocation a JOIN _profile_window w USING (dump_id);

-- Dumps with equal times are one row here.
CREATE VIEW heap_profile AS
SELECT row_number() OVER (ORDER BY first) - 1 AS id, ts, ts_end, ts_end - ts AS dur, upid, heap_name
FROM (SELECT min(id) AS first, ts, ts_end, upid, heap_name FROM _profile_window
      GROUP BY upid, ts_end, heap_name);

-- Those that have a stack are also the metric 'samples' of stack_sample.
CREATE TABLE perf_sample(
  id INTEGER PRIMARY KEY, ts INTEGER, utid INTEGER, cpu INTEGER, cpu_mode TEXT, callsite_id INTEGER,
  unwind_error TEXT, perf_session_id INTEGER
);

CREATE VIEW heap_graph AS
SELECT id, ts, upid, reason AS dump_reason, heap_size, truncated FROM _java_dump;

CREATE VIEW heap_graph_class AS
SELECT c.id,
  (SELECT name FROM _java_type WHERE id = c.type_id) AS name,
  (SELECT deobfuscated_name FROM _java_type WHERE id = c.type_id) AS deobfuscated_name,
  (SELECT location FROM _java_type WHERE id = c.type_id) AS location,
  c.superclass_id, c.classloader_id,
  (SELECT kind FROM _java_type WHERE id = c.type_id) AS kind
FROM _java_class c;

-- The joins of the next two views say the same thing in each direction, so that a search by dump,
-- by owner or by set is a range of ids and needs no index.
CREATE VIEW heap_graph_object AS
SELECT o.id, d.upid, d.ts AS graph_sample_ts, self_size, native_size,
  first_reference AS reference_set_id, root_distance >= 0 AS reachable,
  CASE place % 4
    WHEN 1 THEN 'HEAP_TYPE_APP' WHEN 2 THEN 'HEAP_TYPE_ZYGOTE' WHEN 3 THEN 'HEAP_TYPE_BOOT_IMAGE'
  END AS heap_type,
  class_id AS type_id,
  CASE WHEN place >= 4 THEN 'ROOT_' || CASE 15 - place / 4
    WHEN 0 THEN 'UNKNOWN' WHEN 1 THEN 'JNI_GLOBAL' WHEN 2 THEN 'JNI_LOCAL' WHEN 3 THEN 'JAVA_FRAME'
    WHEN 4 THEN 'NATIVE_STACK' WHEN 5 THEN 'STICKY_CLASS' WHEN 6 THEN 'THREAD_BLOCK'
    WHEN 7 THEN 'MONITOR_USED' WHEN 8 THEN 'THREAD_OBJECT' WHEN 9 THEN 'INTERNED_STRING'
    WHEN 10 THEN 'FINALIZING' WHEN 11 THEN 'DEBUGGER' WHEN 12 THEN 'REFERENCE_CLEANUP'
    WHEN 13 THEN 'VM_INTERNAL' WHEN 14 THEN 'JNI_MONITOR'
  END END AS root_type,
  root_distance,
  (SELECT id FROM _object_data WHERE object_id = o.id) AS object_data_id
FROM _object o
JOIN _java_dump d ON d.dump_id = o.dump_id AND o.id >= d.first_object AND o.id < d.end_object;

CREATE VIEW heap_graph_reference AS
SELECT r.id, head.id AS reference_set_id, o.id AS owner_id, r.owned_id,
  (SELECT name FROM _java_field WHERE id = r.field_id) AS field_name,
  (SELECT type_name FROM _java_field WHERE id = r.field_id) AS field_type_name,
  (SELECT deobfuscated_name FROM _java_field WHERE id = r.field_id) AS deobfuscated_field_name
FROM _reference r
JOIN _reference head ON head.id = r.id - max(r.link, 0)
JOIN _object o ON o.id = -1 - head.link AND head.id = o.first_reference
  AND r.id >= o.first_reference AND r.id < o.first_reference + o.reference_count;

-- From a trace these two hold the fields of bitmaps, and are filled from _java_bitmap. From HPROF
-- they hold all values of the dumps that have plain rows.
CREATE TABLE _object_data(id INTEGER PRIMARY KEY, object_id INTEGER UNIQUE, field_set_id INTEGER,
  string TEXT, element_type TEXT, element_count INTEGER, hash INTEGER);
CREATE VIEW heap_graph_object_data AS
SELECT id, field_set_id, string AS value_string, element_type AS array_element_type,
  element_count AS array_element_count, iif(element_count, id, NULL) AS array_data_id,
  hash AS array_data_hash
FROM _object_data;

CREATE TABLE _primitive(id INTEGER PRIMARY KEY, field_set_id INTEGER, object_id INTEGER, name TEXT,
  type TEXT, value);
CREATE INDEX _primitive_by_set ON _primitive(field_set_id);
CREATE VIEW heap_graph_primitive AS
SELECT id, field_set_id, name AS field_name, type AS field_type,
  iif(type = 'boolean', value, NULL) AS bool_value, iif(type = 'byte', value, NULL) AS byte_value,
  iif(type = 'char', value, NULL) AS char_value, iif(type = 'short', value, NULL) AS short_value,
  iif(type = 'int', value, NULL) AS int_value, iif(type = 'long', value, NULL) AS long_value,
  iif(type = 'float', value, NULL) AS float_value, iif(type = 'double', value, NULL) AS double_value
FROM _primitive;
