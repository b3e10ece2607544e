-- Processes, counters and the rest of the system, under Perfetto's names.

-- One row per lifetime of a pid.
CREATE TABLE _process(
  upid INTEGER PRIMARY KEY,
  pid INTEGER NOT NULL,
  name TEXT,
  start_ts INTEGER,
  end_ts INTEGER,
  parent_upid INTEGER,
  uid INTEGER,
  cmdline TEXT,
  exit_reason TEXT,
  exit_detail TEXT
);
CREATE VIEW process AS
SELECT upid AS id, upid, pid, name, start_ts, end_ts, parent_upid, uid,
  uid % 100000 AS android_appid, uid / 100000 AS android_user_id, cmdline,
  NULL AS arg_set_id, 0 AS machine_id
FROM _process;

CREATE TABLE _thread(utid INTEGER PRIMARY KEY, tid INTEGER NOT NULL, name TEXT, upid INTEGER);
CREATE VIEW thread AS
SELECT t.utid AS id, t.utid, t.tid, t.name, NULL AS start_ts, NULL AS end_ts, t.upid,
  t.tid = p.pid AS is_main_thread, t.utid = 0 AS is_idle, 0 AS machine_id, NULL AS arg_set_id
FROM _thread t LEFT JOIN _process p USING (upid);

CREATE TABLE package_list(
  id INTEGER PRIMARY KEY,
  package_name TEXT NOT NULL,
  uid INTEGER NOT NULL,
  debuggable INTEGER NOT NULL,
  profileable_from_shell INTEGER NOT NULL,
  version_code INTEGER NOT NULL
);

CREATE TABLE _track(
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  type TEXT NOT NULL,
  unit TEXT,
  upid INTEGER
);
CREATE INDEX _track_by_process ON _track(upid, name);
CREATE VIEW track AS
SELECT id, name, type, NULL AS dimension_arg_set_id, NULL AS parent_id, NULL AS source_arg_set_id,
  0 AS machine_id, NULL AS track_group_id
FROM _track;
CREATE VIEW counter_track AS
SELECT id, name, NULL AS parent_id, type, NULL AS dimension_arg_set_id, NULL AS source_arg_set_id,
  0 AS machine_id, unit, NULL AS description
FROM _track;
CREATE VIEW process_counter_track AS
SELECT id, name, type, NULL AS parent_id, NULL AS source_arg_set_id, 0 AS machine_id, unit,
  NULL AS description, upid
FROM _track WHERE upid IS NOT NULL;

-- Indexed by (track_id, ts) once it is full.
CREATE TABLE _counter(
  id INTEGER PRIMARY KEY,
  ts INTEGER NOT NULL,
  track_id INTEGER NOT NULL,
  value REAL NOT NULL
);
CREATE VIEW counter AS SELECT id, ts, track_id, value, NULL AS arg_set_id FROM _counter;
CREATE VIEW counters AS
SELECT c.*, t.name, t.unit FROM counter c JOIN _track t ON t.id = c.track_id;

CREATE TABLE _memory(
  upid INTEGER NOT NULL, ts INTEGER NOT NULL,
  java INTEGER, native INTEGER, graphics INTEGER, code INTEGER, stack INTEGER, other INTEGER,
  system INTEGER, pss INTEGER, swap INTEGER, threads INTEGER, descriptors INTEGER
);

-- One row per reading of `dumpsys meminfo`. The seven parts are those of its App Summary, and add up
-- to pss_bytes. What could not be read is NULL, as is graphics on a device that always says 0.
CREATE VIEW memory_breakdown AS
SELECT upid, p.pid, p.name AS process, ts, java AS java_bytes, native AS native_bytes,
  iif((SELECT max(graphics) FROM _memory) > 0, graphics, NULL) AS graphics_bytes,
  code AS code_bytes, stack AS stack_bytes, other AS other_bytes, system AS system_bytes,
  pss AS pss_bytes, swap AS swap_bytes, threads AS thread_count, descriptors AS fd_count
FROM _memory LEFT JOIN _process p USING (upid);

CREATE TABLE profiler_smaps(
  id INTEGER PRIMARY KEY, upid INTEGER NOT NULL, ts INTEGER NOT NULL,
  path TEXT NOT NULL, path_trimmed TEXT NOT NULL, aggregate_count INTEGER, is_deleted INTEGER,
  size_kb INTEGER, private_dirty_kb INTEGER, swap_kb INTEGER,
  file_name TEXT, start_address INTEGER, module_timestamp INTEGER,
  module_debugid TEXT, module_debug_path TEXT, protection_flags INTEGER,
  private_clean_resident_kb INTEGER, shared_dirty_resident_kb INTEGER,
  shared_clean_resident_kb INTEGER, locked_kb INTEGER, proportional_resident_kb INTEGER,
  rss_kb INTEGER, anonymous_kb INTEGER, pss_dirty_kb INTEGER, swap_pss_kb INTEGER
);

-- ART may write its smaps with no time, and under the pid of its forked copy. These are the same
-- rows under the Java dump that they came with.
CREATE TABLE _smaps_range(first_id INTEGER PRIMARY KEY, end_id INTEGER, dump_id INTEGER);
CREATE VIEW heap_smaps AS
SELECT d.id AS dump_id, d.upid, d.number AS dump, d.ts, s.path_trimmed AS path, s.size_kb, s.rss_kb,
  s.anonymous_kb, s.private_dirty_kb, s.swap_kb, s.proportional_resident_kb
FROM _smaps_range r JOIN _dump d ON d.id = r.dump_id
JOIN profiler_smaps s ON s.id >= r.first_id AND s.id < r.end_id;

CREATE TABLE clock_snapshot(
  id INTEGER PRIMARY KEY, ts INTEGER, clock_id INTEGER, clock_name TEXT, clock_value INTEGER,
  snapshot_id INTEGER, machine_id INTEGER DEFAULT 0
);

CREATE TABLE stats(
  id INTEGER PRIMARY KEY, name TEXT, "key" INTEGER, idx INTEGER, severity TEXT, source TEXT,
  value INTEGER, description TEXT DEFAULT '', machine_id INTEGER, trace_id INTEGER
);

CREATE TABLE metadata(
  id INTEGER PRIMARY KEY, name TEXT, key_type TEXT, int_value INTEGER, str_value TEXT,
  machine_id INTEGER, trace_id INTEGER
);

CREATE TABLE trace_bounds(start_ts INTEGER, end_ts INTEGER);
