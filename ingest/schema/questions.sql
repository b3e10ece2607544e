-- Views that make the usual questions short. They have whole dumps only, readable names, and live
-- bytes. Filter them by dump: their texts are built for each row asked for.

-- A stack as text, outermost first, joined by semicolons; and its innermost function.
CREATE VIEW stack_text AS
SELECT c.id AS callsite_id,
  (WITH RECURSIVE up(parent_id, frame_id, position, text) AS (
     SELECT c.parent_id, f.frame_id, f.position, f.name FROM stack_function f
     WHERE f.frame_id = c.frame_id
       AND f.position = (SELECT max(position) FROM stack_function WHERE frame_id = c.frame_id)
     UNION ALL
     SELECT up.parent_id, f.frame_id, f.position, f.name || ';' || up.text
     FROM up JOIN stack_function f ON f.frame_id = up.frame_id AND f.position = up.position - 1
     UNION ALL
     SELECT p.parent_id, f.frame_id, f.position, f.name || ';' || up.text
     FROM up JOIN stack_profile_callsite p ON p.id = up.parent_id
     JOIN stack_function f ON f.frame_id = p.frame_id
       AND f.position = (SELECT max(position) FROM stack_function WHERE frame_id = p.frame_id)
     WHERE up.position = 0)
   SELECT text FROM up WHERE parent_id IS NULL AND position = 0) AS stack,
  (SELECT name FROM stack_function WHERE frame_id = c.frame_id ORDER BY position DESC) AS function
FROM stack_profile_callsite c;

-- The bytes live under each stack at each dump.
CREATE VIEW heap_stack AS
SELECT d.id AS dump_id, d.upid, d.heap, d.number AS dump, d.ts, s.callsite_id, s.live_bytes,
  s.live_count, (SELECT stack FROM stack_text WHERE callsite_id = s.callsite_id) AS stack
FROM _dump d
JOIN _dump first ON first.upid = d.upid AND first.heap = d.heap AND first.number = 1
CROSS JOIN _stack_span s ON +s.first_dump_id = first.id
  AND d.number BETWEEN s.first_number AND s.last_number
WHERE d.whole AND d.kind != 'allocations';

-- The spans of the stacks through each function and library, once for each whole dump in them.
CREATE VIEW _live_through AS
SELECT t.is_library, f.name, f.library, d.id AS dump_id, d.upid, d.heap, d.number, d.ts,
  s.live_bytes, s.live_count
FROM _stacks_through t
CROSS JOIN stack_function f ON f.frame_id = t.frame_id AND f.position = t.position
CROSS JOIN json_each(t.ranges) j
CROSS JOIN _live_stack l ON l.id >= j.value >> 32 AND l.id < j.value & 0xffffffff
CROSS JOIN _stack_span s ON s.callsite_id = l.callsite_id
CROSS JOIN _dump first ON first.id = s.first_dump_id
JOIN _dump d ON d.upid = first.upid AND d.heap = first.heap
  AND d.number BETWEEN s.first_number AND s.last_number
WHERE d.whole AND d.kind != 'allocations';

-- The bytes live under each function, and each library: allocated there or in anything that it
-- calls. A stack counts once, however often it passes through. A filter reaches only the columns
-- that they group by.
CREATE VIEW heap_function AS
SELECT dump_id, upid, heap, number AS dump, ts, name AS function, library,
  sum(live_bytes) AS live_bytes, sum(live_count) AS live_count
FROM _live_through WHERE NOT is_library GROUP BY name, library, dump_id, upid, heap, number, ts;

CREATE VIEW heap_library AS
SELECT dump_id, upid, heap, number AS dump, ts, library,
  sum(live_bytes) AS live_bytes, sum(live_count) AS live_count
FROM _live_through WHERE is_library GROUP BY library, dump_id, upid, heap, number, ts;

-- What holds the reachable objects of each class: the last step of their shortest path from a root,
-- and the whole of it.
CREATE VIEW heap_path AS
SELECT d.id AS dump_id, d.upid, d.number AS dump, d.ts, n.id AS node_id, t.name AS class,
  s.self_count AS live_count, s.self_bytes AS live_bytes, s.native_bytes, s.retained_bytes,
  (SELECT h.name FROM java_path_node p JOIN java_type h ON h.id = p.type_id
   WHERE p.id = n.parent_id) AS holder,
  (SELECT name FROM java_field WHERE id = n.field_id) AS field,
  (WITH RECURSIVE up(id, text) AS (
     SELECT n.id, t.name
     UNION ALL
     SELECT p.parent_id, coalesce(p.root_type, (SELECT name FROM java_field WHERE id = p.field_id),
       (SELECT h.name FROM java_path_node a JOIN java_type h ON h.id = a.type_id
        WHERE a.id = p.parent_id)) || ' > ' || up.text
     FROM up JOIN java_path_node p ON p.id = up.id)
   SELECT text FROM up WHERE id IS NULL) AS path
FROM _dump d
JOIN java_path_size s ON s.dump_id = d.id
JOIN java_path_node n ON n.id = s.node_id
JOIN java_type t ON t.id = n.type_id
WHERE d.whole;
