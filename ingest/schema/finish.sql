-- Run once, when all rows are in.

CREATE INDEX _counter_by_track ON _counter(track_id, ts);
CREATE INDEX _span_by_stack ON _stack_span(callsite_id);

UPDATE _dump
SET has_objects = (SELECT first_object IS NOT NULL FROM _java_dump WHERE dump_id = _dump.id)
WHERE kind = 'graph';

UPDATE _dump SET (live_bytes, live_count, allocated_bytes, allocated_count) = (
  SELECT CAST(total(c.live_bytes) AS INTEGER), CAST(total(c.live_count) AS INTEGER),
    CAST(total(c.bytes) AS INTEGER), CAST(total(c.count) AS INTEGER)
  FROM _java_class c WHERE c.dump_id = _dump.id)
WHERE kind = 'graph' AND whole;

INSERT INTO _primitive
SELECT id, min(id) OVER (PARTITION BY object_id), object_id, 'android.graphics.Bitmap.' || name,
  type, value
FROM (
  SELECT row_number() OVER (ORDER BY object_id, position) - 1 AS id, * FROM (
    SELECT object_id, 0 AS position, 'mId' AS name, 'long' AS type, bitmap_id AS value
    FROM _java_bitmap
    UNION ALL SELECT object_id, 1, 'mSourceId', 'long', source_id FROM _java_bitmap
    UNION ALL SELECT object_id, 2, 'mWidth', 'int', width FROM _java_bitmap
    UNION ALL SELECT object_id, 3, 'mHeight', 'int', height FROM _java_bitmap)
  WHERE value IS NOT NULL AND NOT EXISTS (SELECT 1 FROM _object_data));

INSERT INTO _object_data(id, object_id, field_set_id)
SELECT row_number() OVER (ORDER BY id) - 1, object_id, id FROM _primitive
WHERE id = field_set_id AND object_id IS NOT NULL;

-- See objects.sql.
PRAGMA writable_schema = ON;
UPDATE sqlite_master SET type = 'index', tbl_name = '_reference',
  sql = 'CREATE INDEX _reference_by_target ON _reference(owned_id) WHERE owned_id IS NOT NULL'
WHERE name = '_reference_by_target';
UPDATE sqlite_master SET type = 'index', tbl_name = '_object',
  sql = 'CREATE INDEX _object_by_dominator ON _object(idom_id) WHERE idom_id IS NOT NULL'
WHERE name = '_object_by_dominator';
PRAGMA writable_schema = RESET;

-- The query planner must know which tables are small. A sample tells it.
PRAGMA analysis_limit = 200;
ANALYZE;
