-- The memory tables of Perfetto's standard library. Here they need no INCLUDE.

-- All processes, heaps and dumps together, with a node for each callsite and inlined function.
-- Perfetto gives a stack's bytes to every function inlined into its last frame; we give them to the
-- innermost alone, so that children sum to their parent.
CREATE VIEW android_heap_profile_summary_tree AS
WITH RECURSIVE
  up(id, is_self, size, alloc_size) AS (
    SELECT callsite_id, 1, sum(size), sum(max(size, 0)) FROM heap_profile_allocation GROUP BY 1
    UNION ALL
    SELECT c.parent_id, 0, up.size, up.alloc_size
    FROM up JOIN stack_profile_callsite c USING (id) WHERE c.parent_id IS NOT NULL),
  sums AS (
    SELECT id, sum(size * is_self) AS self_size, sum(size) AS size,
      sum(alloc_size * is_self) AS self_alloc_size, sum(alloc_size) AS alloc_size
    FROM up GROUP BY id),
  nodes AS (
    SELECT sums.*, c.parent_id, c.frame_id, f.position, f.name, f.named, f.source_file,
      f.line_number, (SELECT max(id) + 1 FROM stack_profile_callsite) AS stride,
      f.position = (SELECT max(position) FROM stack_function WHERE frame_id = f.frame_id) AS is_last
    FROM sums CROSS JOIN stack_profile_callsite c USING (id)
    CROSS JOIN stack_function f USING (frame_id))
SELECT n.id + n.position * n.stride AS id,
  CASE WHEN n.position > 0 THEN n.id + (n.position - 1) * n.stride
    ELSE n.parent_id + n.stride * (
      SELECT max(position) FROM stack_function
      WHERE frame_id = (SELECT frame_id FROM stack_profile_callsite WHERE id = n.parent_id))
  END AS parent_id,
  CASE WHEN n.named THEN n.name ELSE coalesce(f.name, 'unknown') END AS name,
  m.name AS mapping_name, n.source_file, n.line_number,
  n.self_size * n.is_last AS self_size, n.size AS cumulative_size,
  n.self_alloc_size * n.is_last AS self_alloc_size, n.alloc_size AS cumulative_alloc_size
FROM nodes n
CROSS JOIN stack_profile_frame f ON f.id = n.frame_id
CROSS JOIN stack_profile_mapping m ON m.id = f.mapping;

CREATE VIEW _android_heap_profile_intervals AS
SELECT id, upid, heap_name, start AS ts, ts_end - start AS dur, retained, allocated, delta
FROM (
  SELECT *, CASE WHEN given_start < ts_end THEN given_start
    ELSE min(ts_end, 1 + coalesce(lag(ts_end) OVER (PARTITION BY upid, heap_name ORDER BY ts_end),
                                  (SELECT start_ts FROM trace_bounds)))
    END AS start
  FROM (
    SELECT min(first) AS id, upid, heap_name, ts AS ts_end,
      (SELECT min(w.ts) FROM _profile_window w WHERE w.upid = s.upid AND w.ts_end = s.ts)
        AS given_start,
      sum(size * (count > 0)) AS retained, sum(gross) AS allocated, sum(size) AS delta
    FROM (SELECT min(id) AS first, upid, heap_name, ts, sum(count) AS count, sum(size) AS size,
            sum(max(size, 0)) AS gross
          FROM heap_profile_allocation GROUP BY upid, heap_name, ts, callsite_id) s
    GROUP BY upid, heap_name, ts));

-- A node's id differs from dump to dump; path_hash_stable does not.
CREATE VIEW _java_tree AS
SELECT d.ts AS graph_sample_ts, d.upid,
  d.id * (SELECT max(id) + 1 FROM java_tree_node) + n.id AS id,
  d.id * (SELECT max(id) + 1 FROM java_tree_node) + n.parent_id AS parent_id,
  CASE WHEN n.is_native THEN '[native] ' ELSE '' END || t.name AS name, n.root_type, n.heap_type,
  s.self_count, s.self_bytes AS self_size, s.total_count, s.total_bytes, n.id AS path_hash_stable,
  n.by_dominator
FROM _java_dump d
CROSS JOIN java_tree_size s USING (dump_id)
CROSS JOIN java_tree_node n ON n.id = s.node_id
CROSS JOIN java_type t ON t.id = n.type_id;

-- LIMIT makes SQLite copy these and index the copy, which a join on their computed ids needs.
CREATE VIEW android_heap_graph_class_summary_tree AS
SELECT graph_sample_ts, upid, id, parent_id, name, root_type, self_count, self_size,
  total_count AS cumulative_count, total_bytes AS cumulative_size
FROM _java_tree WHERE NOT by_dominator LIMIT -1;

CREATE VIEW _heap_graph_class_tree AS
SELECT graph_sample_ts, upid, id, parent_id, name, root_type, heap_type, self_count, self_size,
  path_hash_stable
FROM _java_tree WHERE NOT by_dominator LIMIT -1;

CREATE VIEW _heap_graph_dominator_class_tree AS
SELECT graph_sample_ts, upid, id, parent_id, name, root_type, heap_type, self_count, self_size,
  path_hash_stable
FROM _java_tree WHERE by_dominator LIMIT -1;

CREATE VIEW heap_graph_dominator_tree AS
SELECT id, idom_id, dominated_count AS dominated_obj_count,
  self_size + dominated_bytes AS dominated_size_bytes,
  dominated_native_bytes AS dominated_native_size_bytes, depth
FROM _object WHERE root_distance >= 0;

CREATE VIEW _java_totals AS
SELECT dump_id, id AS class_id, count, bytes, native_bytes, live_count, live_bytes,
  live_native_bytes, retained_count, retained_bytes, retained_native_bytes
FROM _java_class WHERE count > 0
UNION ALL
SELECT dump_id, 0, count, bytes, native_bytes, live_count, live_bytes, live_native_bytes,
  retained_count, retained_bytes, retained_native_bytes
FROM _java_undefined;

CREATE VIEW android_heap_graph_class_aggregation AS
SELECT upid, graph_sample_ts, type_id, type_name,
  type_name GLOB 'java.*' AND type_name NOT GLOB 'java.lang.Class<*>' OR type_name GLOB 'j$.*'
    OR type_name GLOB 'kotlinx.coroutines.*' OR type_name GLOB 'kotlinx.atomicfu.*'
    OR type_name GLOB 'android.util.*Array*'
    OR substr(type_name, 1, instr(type_name, '[')) IN
      ('boolean[', 'byte[', 'char[', 'short[', 'int[', 'long[', 'float[', 'double[')
    AS is_libcore_or_array,
  obj_count, size_bytes, native_size_bytes, reachable_obj_count, reachable_size_bytes,
  reachable_native_size_bytes, dominated_obj_count, dominated_size_bytes,
  dominated_native_size_bytes
FROM (
  SELECT d.upid, d.ts AS graph_sample_ts, s.class_id AS type_id,
    (SELECT coalesce(deobfuscated_name, name) FROM heap_graph_class WHERE id = s.class_id)
      AS type_name,
    sum(count) AS obj_count, sum(bytes) AS size_bytes, sum(native_bytes) AS native_size_bytes,
    sum(live_count) AS reachable_obj_count, sum(live_bytes) AS reachable_size_bytes,
    sum(live_native_bytes) AS reachable_native_size_bytes,
    sum(retained_count) AS dominated_obj_count, sum(retained_bytes) AS dominated_size_bytes,
    sum(retained_native_bytes) AS dominated_native_size_bytes
  FROM _java_totals s JOIN _java_dump d USING (dump_id) GROUP BY 1, 2, 3);

-- A counter's value at each dump: the nearer of the last before it and the first up to half a
-- second after.
CREATE VIEW _java_dump_counter AS
SELECT d.id, t.name, CAST(coalesce(
    (SELECT value FROM _counter WHERE track_id = t.id AND ts > d.ts AND ts <= d.ts + min(500000000,
        coalesce((SELECT d.ts - max(ts) - 1 FROM _counter WHERE track_id = t.id AND ts <= d.ts),
                 500000000))
     ORDER BY ts),
    (SELECT value FROM _counter WHERE track_id = t.id AND ts <= d.ts ORDER BY ts DESC))
  AS INTEGER) AS value
FROM _java_dump d JOIN _track t USING (upid);

CREATE VIEW android_heap_graph_stats AS
SELECT d.upid, d.ts AS graph_sample_ts, d.ts - p.start_ts AS process_uptime,
  sum(s.bytes) AS total_heap_size, sum(s.native_bytes) AS total_native_alloc_registry_size,
  sum(s.count) AS total_obj_count, sum(s.live_bytes) AS reachable_heap_size,
  sum(s.live_native_bytes) AS reachable_native_alloc_registry_size,
  sum(s.live_count) AS reachable_obj_count,
  (SELECT value FROM _java_dump_counter WHERE id = d.id AND name = 'oom_score_adj') AS oom_score_adj,
  (SELECT value FROM _java_dump_counter WHERE id = d.id AND name = 'mem.rss.anon')
    + coalesce((SELECT value FROM _java_dump_counter WHERE id = d.id AND name = 'mem.swap'), 0)
    AS anon_rss_and_swap_size,
  (SELECT value FROM _java_dump_counter WHERE id = d.id AND name = 'mem.dmabuf_rss')
    AS dmabuf_rss_size,
  d.heap_size AS art_bytes_allocated,
  d.reason = 'OOME' OR 'com.android.telemetry.art-outofmemory' =
    (SELECT str_value FROM metadata WHERE name = 'trace_trigger') AS is_out_of_memory_error,
  e.allocation_size_bytes AS oome_failing_allocation_size,
  e.free_bytes_until_oom AS oome_remaining_art_free_bytes
FROM _java_totals s JOIN _java_dump d USING (dump_id) JOIN _process p USING (upid)
LEFT JOIN android_heap_graph_java_oome_details e ON e.heap_graph_id = d.id
GROUP BY d.upid, d.ts;

-- A bitmap's id holds the pid that made it, and then a digit for where its pixels are.
CREATE VIEW heap_graph_bitmaps AS
WITH storage(digit, name) AS (
  VALUES (0, 'wrapped_pixel_ref'), (1, 'heap'), (2, 'ashmem'), (3, 'hardware'))
SELECT b.object_id, d.upid, d.ts AS graph_sample_ts, b.width, b.height, NULL AS density,
  b.bitmap_id, b.bitmap_id / 10000000 AS bitmap_pid,
  (SELECT name FROM storage WHERE digit = b.bitmap_id / 1000000 % 10) AS bitmap_storage_type,
  nullif(b.source_id, -1) AS source_id, nullif(b.source_id, -1) / 10000000 AS source_pid,
  (SELECT name FROM storage WHERE digit = nullif(b.source_id, -1) / 1000000 % 10)
    AS source_storage_type,
  p.upid AS source_upid, p.name AS source_process_name, b.self_size, b.native_size, b.reachable
FROM _java_bitmap b JOIN _java_dump d USING (dump_id)
LEFT JOIN _process p ON p.upid = (
  SELECT max(upid) FROM _process WHERE pid = nullif(b.source_id, -1) / 10000000
    AND d.ts BETWEEN coalesce(start_ts, d.ts) AND coalesce(end_ts, d.ts))
WHERE b.is_bitmap;

-- A process's memory at each moment that one of these counters was sampled.
CREATE VIEW _memory_sample AS
WITH moment AS (
  SELECT t.upid, c.ts, max(t.name != 'oom_score_adj') AS has_memory
  FROM _track t CROSS JOIN _counter c ON c.track_id = t.id
  WHERE t.upid IS NOT NULL
    AND t.name IN ('mem.rss.anon', 'mem.rss.file', 'mem.rss.shmem', 'mem.swap', 'oom_score_adj')
  GROUP BY 1, 2)
SELECT m.upid, p.pid, p.name AS process_name, m.ts, m.has_memory,
  coalesce(p.end_ts, (SELECT end_ts FROM trace_bounds)) + 1 AS end_ts,
  (SELECT CAST(value AS INTEGER) FROM _counter WHERE ts <= m.ts AND track_id =
    (SELECT id FROM _track WHERE upid = m.upid AND name = 'mem.rss.anon') ORDER BY ts DESC) AS anon,
  (SELECT CAST(value AS INTEGER) FROM _counter WHERE ts <= m.ts AND track_id =
    (SELECT id FROM _track WHERE upid = m.upid AND name = 'mem.rss.file') ORDER BY ts DESC) AS file,
  (SELECT CAST(value AS INTEGER) FROM _counter WHERE ts <= m.ts AND track_id =
    (SELECT id FROM _track WHERE upid = m.upid AND name = 'mem.rss.shmem') ORDER BY ts DESC) AS shmem,
  (SELECT CAST(value AS INTEGER) FROM _counter WHERE ts <= m.ts AND track_id =
    (SELECT id FROM _track WHERE upid = m.upid AND name = 'mem.swap') ORDER BY ts DESC) AS swap,
  (SELECT CAST(value AS INTEGER) FROM _counter WHERE ts <= m.ts AND track_id =
    (SELECT id FROM _track WHERE upid = m.upid AND name = 'oom_score_adj') ORDER BY ts DESC) AS score
FROM moment m JOIN _process p USING (upid);

CREATE VIEW memory_rss_and_swap_per_process AS
SELECT ts, coalesce(lead(ts) OVER (PARTITION BY upid ORDER BY ts), end_ts) - ts AS dur, upid, pid,
  process_name, anon AS anon_rss, file AS file_rss, shmem AS shmem_rss,
  anon + file + coalesce(shmem, 0) AS rss, swap, anon + coalesce(swap, 0) AS anon_rss_and_swap,
  anon + file + coalesce(shmem, 0) + coalesce(swap, 0) AS rss_and_swap
FROM _memory_sample WHERE has_memory;

-- Of a run of equal values Perfetto keeps the first two, and the last if a rise follows it.
CREATE VIEW memory_rss_high_watermark_per_process AS
SELECT ts,
  coalesce(lead(ts) OVER (PARTITION BY upid ORDER BY ts), (SELECT end_ts FROM trace_bounds)) - ts
    AS dur,
  upid, pid, process_name, peak AS rss_high_watermark
FROM (
  SELECT *, peak IS NOT lag(peak, 2) OVER run OR peak < lead(peak) OVER run AS is_kept
  FROM (SELECT *, max(coalesce(anon, 0) + coalesce(file, 0) + coalesce(shmem, 0))
                    OVER (PARTITION BY upid ORDER BY ts) AS peak
        FROM _memory_sample WHERE has_memory)
  WINDOW run AS (PARTITION BY upid ORDER BY ts))
WHERE is_kept;

-- Only ftrace tells why a score changed.
CREATE VIEW memory_oom_score_with_rss_and_swap_per_process AS
SELECT ts, coalesce(lead(ts) OVER (PARTITION BY upid ORDER BY ts), end_ts - 1) - ts AS dur, score,
  CASE WHEN score < 0 THEN 'system' WHEN score < 100 THEN 'foreground' WHEN score < 200 THEN 'bfgs'
    WHEN score = 200 THEN 'foreground_service' WHEN score < 250 THEN 'job'
    WHEN score < 900 THEN 'background' WHEN score >= 900 THEN 'cached' END AS bucket,
  upid, process_name, pid, NULL AS oom_adj_id, NULL AS oom_adj_ts, NULL AS oom_adj_dur,
  NULL AS oom_adj_track_id, NULL AS oom_adj_thread_name, NULL AS oom_adj_reason,
  NULL AS oom_adj_trigger, anon AS anon_rss, file AS file_rss, shmem AS shmem_rss,
  anon + file + coalesce(shmem, 0) AS rss, swap, anon + coalesce(swap, 0) AS anon_rss_and_swap,
  anon + file + coalesce(shmem, 0) + coalesce(swap, 0) AS rss_and_swap
FROM _memory_sample;
