-- Libraries with frames that still have no name. A stack counts once for each such library in it,
-- so the rows overlap. Bytes are those of the last whole dump of each process's native heaps.
CREATE TABLE unnamed_library(
  library TEXT NOT NULL,
  path TEXT NOT NULL,
  build_id TEXT NOT NULL,           -- empty if it has none; then no file can name it
  frames INTEGER NOT NULL,          -- how many have no name
  live_bytes INTEGER NOT NULL,
  allocated_bytes INTEGER NOT NULL,
  samples INTEGER NOT NULL          -- CPU samples, or the default metric of another tool's profile
);
