-- Call stacks, and what was allocated or sampled under them.

CREATE TABLE stack_profile_mapping(
  id INTEGER PRIMARY KEY, build_id TEXT, exact_offset INTEGER, start_offset INTEGER,
  start INTEGER, "end" INTEGER, load_bias INTEGER, name TEXT
);

CREATE TABLE stack_profile_frame(
  id INTEGER PRIMARY KEY, name TEXT, mapping INTEGER, rel_pc INTEGER, symbol_set_id INTEGER,
  deobfuscated_name TEXT, type TEXT
);

-- Ids are dense from 0, and a parent's is lower than its children's.
CREATE TABLE stack_profile_callsite(
  id INTEGER PRIMARY KEY, depth INTEGER, parent_id INTEGER, frame_id INTEGER
);

-- A set's id is that of its first row, which is the innermost inlined function.
CREATE TABLE stack_profile_symbol(
  id INTEGER PRIMARY KEY, symbol_set_id INTEGER, name TEXT, source_file TEXT, line_number INTEGER,
  inlined INTEGER
);
CREATE INDEX _symbol_by_set ON stack_profile_symbol(symbol_set_id);

-- The process that each mapping belongs to, where that is known.
CREATE TABLE _mapping_owner(mapping_id INTEGER PRIMARY KEY, upid INTEGER NOT NULL);

-- Each frame as people read it: symbolized, deobfuscated and demangled. A frame has one row, and
-- one more for each function inlined into it.
CREATE TABLE stack_function(
  frame_id INTEGER NOT NULL,
  position INTEGER NOT NULL, -- 0 is the outermost
  name TEXT NOT NULL,        -- "libfoo.so+0x1a2b" if it has none
  named INTEGER NOT NULL,
  library TEXT NOT NULL,     -- the file's name alone; stack_profile_mapping has its path
  source_file TEXT,
  line_number INTEGER,
  PRIMARY KEY (frame_id, position)
) WITHOUT ROWID;

-- What happened under each stack since the heap's previous dump. Stacks where nothing did have no
-- row. Live bytes at a dump are the sum of allocated less freed up to it. In a 'peak' dump these
-- are the differences from the previous peak.
CREATE TABLE heap_stack_change(
  dump_id INTEGER NOT NULL,
  callsite_id INTEGER NOT NULL,
  allocated_bytes INTEGER NOT NULL,
  allocated_count INTEGER NOT NULL,
  freed_bytes INTEGER NOT NULL,
  freed_count INTEGER NOT NULL,
  PRIMARY KEY (dump_id, callsite_id)
) WITHOUT ROWID;

-- The same changes as Perfetto lists them: signed, and for each callstack id of the trace.
CREATE TABLE _allocation(
  id INTEGER PRIMARY KEY, dump_id INTEGER, callsite_id INTEGER, count INTEGER, size INTEGER
);

-- The dumps through which a stack held the same live bytes. A heap goes by its first dump's id.
CREATE TABLE _stack_span(
  id INTEGER PRIMARY KEY, first_dump_id INTEGER, callsite_id INTEGER, first_number INTEGER,
  last_number INTEGER, live_bytes INTEGER, live_count INTEGER
);

-- The stacks that have spans, numbered depth first, so that those under one call lie together.
CREATE TABLE _live_stack(id INTEGER PRIMARY KEY, callsite_id INTEGER);

-- The stacks that pass through each function, and each library, as a JSON array of ranges of
-- _live_stack: first << 32 | end. It goes by one of its rows in stack_function.
CREATE TABLE _stacks_through(
  id INTEGER PRIMARY KEY, is_library INTEGER, frame_id INTEGER, position INTEGER, ranges TEXT
);

-- The times that heapprofd gives a dump: those of the last allocations that it saw.
CREATE TABLE _profile_window(
  id INTEGER PRIMARY KEY, dump_id INTEGER UNIQUE, upid INTEGER, heap_name TEXT, ts INTEGER,
  ts_end INTEGER
);

-- Weighted stacks that belong to no heap dump: CPU samples, and other tools' profiles.
CREATE TABLE sample_metric(
  id INTEGER PRIMARY KEY,    -- the lowest is the default
  name TEXT NOT NULL UNIQUE, -- 'samples' counts them; others are the profile's own, as 'cpu'
  unit TEXT NOT NULL         -- 'count', 'bytes', 'nanoseconds', or the profile's own
);
CREATE TABLE stack_sample(
  id INTEGER PRIMARY KEY,
  metric_id INTEGER NOT NULL,
  ts INTEGER,          -- NULL in a profile without times
  utid INTEGER,        -- NULL in one without threads
  callsite_id INTEGER, -- NULL for a sample without a stack
  weight INTEGER NOT NULL
);

-- CPU samples that were dropped at, or shortly before, a moment.
CREATE TABLE sample_loss(
  id INTEGER PRIMARY KEY,
  ts INTEGER NOT NULL,
  count INTEGER NOT NULL,
  dropped_by TEXT NOT NULL -- 'kernel' (its buffer was full) or 'unwinder' (its queue was)
);
