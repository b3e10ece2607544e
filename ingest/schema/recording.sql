-- The recording as a whole. The schema is a file format: names without a leading underscore are
-- promised to users, and any change needs a new SCHEMA_VERSION. Times are trace nanoseconds.

CREATE TABLE _dump(
  id INTEGER PRIMARY KEY,
  upid INTEGER NOT NULL,
  heap TEXT NOT NULL,
  kind TEXT NOT NULL,
  number INTEGER NOT NULL,
  ts INTEGER NOT NULL,
  whole INTEGER NOT NULL,
  live_bytes INTEGER,
  live_count INTEGER,
  allocated_bytes INTEGER,
  allocated_count INTEGER,
  sampling_interval INTEGER,
  from_startup INTEGER,
  has_objects INTEGER
);
CREATE UNIQUE INDEX _dump_by_number ON _dump(upid, heap, number);

-- One row per dump, even when nothing changed. The totals of a partial dump are NULL.
CREATE VIEW heap_dump AS
SELECT d.id, d.upid, p.pid, p.name AS process,
  d.heap,              -- 'native' (malloc), 'java' (object graphs), or heapprofd's name for another
  d.kind,              -- 'stacks', 'graph', 'peak' (dump_at_max) or 'allocations' (records no frees)
  d.number AS dump,    -- counts from 1, per process and heap
  d.ts,                -- when it was taken
  d.whole,
  d.live_bytes,        -- not yet freed, or reachable; NULL for 'allocations'
  d.live_count,        -- samples, or objects
  d.allocated_bytes,   -- ever allocated so far; for a graph, all objects with the garbage
  d.allocated_count,
  d.sampling_interval, -- bytes; NULL when unknown, and for a graph
  d.from_startup,      -- 0 if the process was already running; NULL for a graph
  d.has_objects        -- for a graph: whether heap_graph_object has its rows
FROM _dump d LEFT JOIN _process p USING (upid);

-- Named moments: `heaplapse mark`, and Perfetto's triggers.
CREATE TABLE mark(id INTEGER PRIMARY KEY, name TEXT NOT NULL, ts INTEGER NOT NULL);

-- The dump that each mark stands for in each heap: the next whole one.
CREATE VIEW heap_mark AS
SELECT m.id AS mark_id, m.name AS mark, m.ts AS mark_ts, d.id AS dump_id, d.upid, d.heap,
  min(d.number) AS dump, d.ts
FROM mark m JOIN _dump d ON d.ts >= m.ts AND d.whole
GROUP BY m.id, d.upid, d.heap;

-- Stretches with no data: reason is 'link' (the connection was down), 'suspend', 'joined' (between
-- two recordings in one file) or 'restart' (heapprofd started again, for none of those reasons).
CREATE TABLE gap(
  id INTEGER PRIMARY KEY,
  ts INTEGER NOT NULL,
  dur INTEGER NOT NULL,
  reason TEXT NOT NULL
);

-- The verdict. The data is whole if no row has the severity 'loss'.
CREATE TABLE problem(
  id INTEGER PRIMARY KEY,
  severity TEXT NOT NULL, -- 'loss', 'warning' or 'note'
  code TEXT NOT NULL,     -- a word for scripts, such as 'buffer_overwritten'
  upid INTEGER,
  heap TEXT,
  cause TEXT NOT NULL,
  remedy TEXT
);

-- What is known of the device and the run. Any of these may be absent: app, device_serial,
-- device_model, android_sdk, android_fingerprint, abi, heaplapse_version, input_format,
-- start_ts and end_ts (the whole recording), stop_ts (when it was told to stop), what was asked for
-- (duration_ns, native_interval_ns, java_interval_ns, counter_interval_ns,
-- meminfo_interval_ns), and
-- contents ('summary' when no dump kept its objects
-- because none was asked to, or else 'full').
CREATE TABLE fact(name TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- reason is 'stopped' (on request), 'crash' (an ANR too), 'low_memory', 'out_of_memory', 'killed'
-- (by a signal, or by the system for another reason), 'exited' or 'unknown'.
CREATE VIEW process_exit AS
SELECT upid, pid, name AS process, end_ts AS ts, exit_reason AS reason, exit_detail AS detail
FROM _process WHERE end_ts IS NOT NULL;

-- What the profiler cost each process, over its lifetime.
CREATE TABLE profiler_cost(
  upid INTEGER PRIMARY KEY,
  samples INTEGER NOT NULL,
  unwinding_errors INTEGER NOT NULL,
  unwinding_ns INTEGER NOT NULL,
  blocked_ns INTEGER NOT NULL
);
