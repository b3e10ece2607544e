-- Perfetto's macros and functions that SQL can express. Every connection has them, with no INCLUDE.
-- The standard library's tables are views in the database: see ingest/schema/stdlib.sql.

CREATE PERFETTO MACRO cast_int(x Expr) RETURNS Expr AS CAST($x AS INTEGER);
CREATE PERFETTO MACRO cast_double(x Expr) RETURNS Expr AS CAST($x AS REAL);
CREATE PERFETTO MACRO cast_string(x Expr) RETURNS Expr AS CAST($x AS TEXT);

CREATE PERFETTO FUNCTION trace_start() RETURNS TIMESTAMP AS SELECT start_ts FROM main.trace_bounds;
CREATE PERFETTO FUNCTION trace_end() RETURNS TIMESTAMP AS SELECT end_ts FROM main.trace_bounds;
CREATE PERFETTO FUNCTION trace_dur() RETURNS DURATION AS
SELECT end_ts - start_ts FROM main.trace_bounds;

-- time.conversion
CREATE PERFETTO FUNCTION time_from_ns(n LONG) RETURNS LONG AS SELECT $n * 1;
CREATE PERFETTO FUNCTION time_to_ns(ns LONG) RETURNS LONG AS SELECT $ns / 1;
CREATE PERFETTO FUNCTION time_from_us(n LONG) RETURNS LONG AS SELECT $n * 1000;
CREATE PERFETTO FUNCTION time_to_us(ns LONG) RETURNS LONG AS SELECT $ns / 1000;
CREATE PERFETTO FUNCTION time_from_ms(n LONG) RETURNS LONG AS SELECT $n * 1000000;
CREATE PERFETTO FUNCTION time_to_ms(ns LONG) RETURNS LONG AS SELECT $ns / 1000000;
CREATE PERFETTO FUNCTION time_from_s(n LONG) RETURNS LONG AS SELECT $n * 1000000000;
CREATE PERFETTO FUNCTION time_to_s(ns LONG) RETURNS LONG AS SELECT $ns / 1000000000;
CREATE PERFETTO FUNCTION time_from_min(n LONG) RETURNS LONG AS SELECT $n * 60000000000;
CREATE PERFETTO FUNCTION time_to_min(ns LONG) RETURNS LONG AS SELECT $ns / 60000000000;
CREATE PERFETTO FUNCTION time_from_hours(n LONG) RETURNS LONG AS SELECT $n * 3600000000000;
CREATE PERFETTO FUNCTION time_to_hours(ns LONG) RETURNS LONG AS SELECT $ns / 3600000000000;
CREATE PERFETTO FUNCTION time_from_days(n LONG) RETURNS LONG AS SELECT $n * 86400000000000;
CREATE PERFETTO FUNCTION time_to_days(ns LONG) RETURNS LONG AS SELECT $ns / 86400000000000;

-- A callsite's callers, the nearest first.
CREATE PERFETTO FUNCTION experimental_ancestor_stack_profile_callsite(start_id LONG)
RETURNS TABLE(id LONG, depth LONG, parent_id LONG, frame_id LONG) AS
WITH RECURSIVE caller AS (
  SELECT * FROM main.stack_profile_callsite
  WHERE id = (SELECT parent_id FROM main.stack_profile_callsite WHERE id = $start_id)
  UNION ALL
  SELECT c.* FROM caller JOIN main.stack_profile_callsite c
    ON c.id = caller.parent_id AND c.id < caller.id)
SELECT * FROM caller;

-- graphs.search. LIMIT makes SQLite copy the rows, and index the copy for a join.
CREATE PERFETTO MACRO _graph_search(edges TableOrSubquery, starts TableOrSubquery, by_breadth Expr)
RETURNS TableOrSubquery AS (
  SELECT node_id, parent_node_id
  FROM _search((SELECT _edges(source_node_id, dest_node_id) FROM $edges),
               (SELECT _rows(node_id) FROM $starts), $by_breadth)
  LIMIT -1);

CREATE PERFETTO MACRO graph_reachable_dfs(edges TableOrSubquery, starts TableOrSubquery)
RETURNS TableOrSubquery AS _graph_search!($edges, $starts, FALSE);

CREATE PERFETTO MACRO graph_reachable_bfs(edges TableOrSubquery, starts TableOrSubquery)
RETURNS TableOrSubquery AS _graph_search!($edges, $starts, TRUE);

CREATE PERFETTO MACRO graph_next_sibling(nodes TableOrSubquery) RETURNS TableOrSubquery AS (
  SELECT node_id, lead(node_id) OVER siblings AS next_node_id FROM $nodes
  WINDOW siblings AS (PARTITION BY node_parent_id ORDER BY sort_key));

-- graphs.hierarchy
CREATE PERFETTO MACRO _tree_reachable_ancestors_or_self(nodes TableOrSubquery, starts TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT node_id AS id
  FROM _search((SELECT _edges(id, parent_id) FROM $nodes), (SELECT _rows(id) FROM $starts), FALSE)
  LIMIT -1);

-- android.memory.heap_graph.class_relationship: the classes themselves, and all that extend them.
CREATE PERFETTO MACRO android_heap_graph_class_find_descendants(classes TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT id, ancestor_class_id,
    (SELECT name FROM main.heap_graph_class WHERE id = ancestor_class_id) AS ancestor_class_name
  FROM _graph_scan!(
    (SELECT superclass_id AS source_node_id, id AS dest_node_id FROM main.heap_graph_class),
    (SELECT id, id AS ancestor_class_id FROM $classes JOIN main.heap_graph_class USING (id)),
    (ancestor_class_id),
    $table));

-- android.memory.heap_graph.excluded_refs: the references that keep nothing alive.
CREATE PERFETTO VIEW _excluded_refs AS
SELECT r.id FROM heap_graph_class c
CROSS JOIN heap_graph_object o ON o.type_id = c.id
CROSS JOIN heap_graph_reference r ON r.owner_id = o.id
WHERE c.kind IN ('KIND_WEAK_REFERENCE', 'KIND_FINALIZER_REFERENCE', 'KIND_PHANTOM_REFERENCE')
  AND r.field_name = 'java.lang.ref.Reference.referent';

-- callstacks.stack_profile: a node for each function on the stacks of some callsites, with the ids
-- of android_heap_profile_summary_tree.
CREATE PERFETTO MACRO _callstacks_for_stack_profile_samples(samples TableOrSubquery)
RETURNS TableOrSubquery AS (
  WITH RECURSIVE
    _met(id) AS (
      SELECT callsite_id FROM $samples
      UNION SELECT parent_id FROM _met JOIN main.stack_profile_callsite USING (id)),
    _stride(n) AS (SELECT max(id) + 1 FROM main.stack_profile_callsite)
  SELECT c.id + s.position * n AS id,
    CASE WHEN s.position > 0 THEN c.id + (s.position - 1) * n
      ELSE c.parent_id + n * (
        SELECT max(position) FROM main.stack_profile_callsite
        JOIN main.stack_function USING (frame_id) WHERE id = c.parent_id)
    END AS parent_id,
    c.id AS callsite_id, CASE WHEN s.named THEN s.name ELSE coalesce(f.name, 'unknown') END AS name,
    m.name AS mapping_name, s.source_file, s.line_number,
    CASE WHEN f.symbol_set_id IS NOT NULL THEN s.position > 0 END AS inlined,
    s.position = (SELECT max(position) FROM main.stack_function WHERE frame_id = f.id)
      AS is_leaf_function_in_callsite_frame
  FROM _stride CROSS JOIN _met CROSS JOIN main.stack_profile_callsite c USING (id)
  CROSS JOIN main.stack_function s USING (frame_id)
  CROSS JOIN main.stack_profile_frame f ON f.id = c.frame_id
  CROSS JOIN main.stack_profile_mapping m ON m.id = f.mapping
  LIMIT -1);

CREATE PERFETTO MACRO _callstacks_for_callsites_weighted(samples TableOrSubquery)
RETURNS TableOrSubquery AS (
  WITH _weight AS (SELECT callsite_id, sum(value) AS value FROM $samples GROUP BY 1)
  SELECT id, parent_id, name, mapping_name, source_file, line_number,
    coalesce(value, 0) * is_leaf_function_in_callsite_frame AS self_value
  FROM _callstacks_for_stack_profile_samples!(_weight) LEFT JOIN _weight USING (callsite_id));

CREATE PERFETTO MACRO _callstacks_for_callsites(samples TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT id, parent_id, name, mapping_name, source_file, line_number, self_value AS self_count
  FROM _callstacks_for_callsites_weighted!((SELECT callsite_id, 1 AS value FROM $samples)));

CREATE PERFETTO MACRO _callstacks_self_to_cumulative(nodes TableOrSubquery)
RETURNS TableOrSubquery AS (
  WITH RECURSIVE
    _node AS (SELECT id, parent_id, self_count FROM $nodes LIMIT -1),
    _share AS (
      SELECT * FROM _node
      UNION ALL
      SELECT p.id, p.parent_id, s.self_count FROM _share s JOIN _node p ON p.id = s.parent_id
      WHERE s.self_count)
  SELECT id, sum(self_count) AS cumulative_count FROM _share GROUP BY id);

-- android.memory.heap_profile.callstacks. As in the summary tree, bytes go to the innermost function.
CREATE PERFETTO MACRO _android_heap_profile_callstacks_for_allocations(allocations TableOrSubquery)
RETURNS TableOrSubquery AS (
  WITH _sums AS (
    SELECT callsite_id, sum(size) AS a, sum(count) AS b, sum(alloc_size) AS c, sum(alloc_count) AS d
    FROM $allocations GROUP BY 1)
  SELECT id, parent_id, name, mapping_name, source_file, line_number, coalesce(a, 0) AS self_size,
    coalesce(b, 0) AS self_count, coalesce(c, 0) AS self_alloc_size,
    coalesce(d, 0) AS self_alloc_count
  FROM _callstacks_for_stack_profile_samples!(_sums) node
  LEFT JOIN _sums ON _sums.callsite_id = node.callsite_id AND is_leaf_function_in_callsite_frame);

-- android.memory.memory_breakdown. Of a run of equal values Perfetto keeps the first two, and the
-- last if another value follows it.
CREATE PERFETTO MACRO _process_counter_steps(names Expr) RETURNS TableOrSubquery AS (
  SELECT *, coalesce(lead(ts) OVER run, (SELECT end_ts FROM main.trace_bounds)) AS end_ts,
    max(abs(value - before)) OVER (PARTITION BY track_id) AS largest_step
  FROM (
    SELECT c.id, ts, track_id, name, upid, CAST(value AS INTEGER) AS value,
      lag(value) OVER run AS before, lag(value, 2) OVER run AS second_before,
      lead(value) OVER run AS after
    FROM main._track t CROSS JOIN main._counter c ON c.track_id = t.id
    WHERE upid IS NOT NULL AND name IN $names
    WINDOW run AS (PARTITION BY track_id ORDER BY ts))
  WHERE value IS NOT before OR value IS NOT second_before OR value != after
  WINDOW run AS (PARTITION BY track_id ORDER BY ts));

CREATE PERFETTO VIEW android_process_memory_intervals AS
WITH zygote AS (SELECT upid FROM main._process WHERE name IN ('zygote', 'zygote64')),
  inherited AS (
    SELECT upid, name, CAST(avg(value) AS INTEGER) AS bytes
    FROM main._track t CROSS JOIN main._counter c ON c.track_id = t.id
    WHERE upid IN zygote AND name IN ('mem.rss.anon', 'mem.rss.file', 'mem.swap') GROUP BY t.id)
SELECT s.id, max(ts, coalesce(start_ts, ts)) AS ts,
  min(s.end_ts, coalesce(p.end_ts, s.end_ts)) - max(ts, coalesce(start_ts, ts)) AS dur,
  p.name AS process_name, p.upid, pid, s.name AS memory_track_name, track_id,
  CAST(value AS REAL) AS value,
  max(0, value - coalesce(i.bytes, 0)) AS zygote_adjusted_value,
  coalesce(largest_step, 0) > 100 << 20 AS track_has_spike_gt_100mib
FROM _process_counter_steps!(('mem.rss.anon', 'mem.rss.file', 'mem.rss.shmem', 'mem.swap',
                              'mem.locked', 'mem.dmabuf_rss')) s
JOIN main._process p USING (upid)
LEFT JOIN inherited i ON i.upid = p.parent_upid AND i.name = s.name AND p.upid NOT IN zygote
WHERE dur > 0;

CREATE PERFETTO VIEW android_process_memory_intervals_by_oom_bucket AS
WITH score AS (
  SELECT upid, ts, end_ts, value FROM _process_counter_steps!(('oom_score_adj'))
  UNION ALL
  SELECT upid, 0, coalesce(
      (SELECT min(ts) FROM main._track t JOIN main._counter ON track_id = t.id
       WHERE t.upid = p.upid AND t.name = 'oom_score_adj'),
      (SELECT end_ts FROM main.trace_bounds)), NULL
  FROM main._process p LIMIT -1)
SELECT row_number() OVER () AS id, max(m.ts, s.ts) AS ts,
  min(m.ts + m.dur, s.end_ts) - max(m.ts, s.ts) AS dur, process_name, upid, pid,
  CASE WHEN s.value IS NULL THEN 'unknown' WHEN s.value < 0 THEN 'system'
    WHEN s.value < 100 THEN 'foreground' WHEN s.value < 200 THEN 'bfgs'
    WHEN s.value = 200 THEN 'foreground_service' WHEN s.value < 250 THEN 'job'
    WHEN s.value < 900 THEN 'background' ELSE 'cached' END AS bucket,
  memory_track_name, track_id, m.id AS counter_id, m.value, zygote_adjusted_value,
  track_has_spike_gt_100mib
FROM android_process_memory_intervals m JOIN score s USING (upid)
WHERE min(m.ts + m.dur, s.end_ts) > max(m.ts, s.ts);
