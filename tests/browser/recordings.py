"""Write recordings with what the real ones in tests/data lack.

usage: recordings.py NAME FILE.db
"""
import contextlib
import sqlite3
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import dead_shapes  # noqa: E402
import hprof  # noqa: E402
import test_top  # noqa: E402
from android import heap_with  # noqa: E402
from harness import HEAPLAPSE  # noqa: E402
from tracegen import SECOND, Heapprofd, JavaHeap, clocks, mark, memory, process  # noqa: E402

MIB = 2**20
START = 100 * SECOND
APP = "com.example.app"
HOSTILE = ["</script><script>window.injected=1</script>", "a;b", '<&">',
           "<img src=x onerror=window.injected=1>", b"bad\xff\xfe", "__proto__"]


def life(pid, sequence, seconds):
    heap = Heapprofd(sequence)
    out = process(pid, APP, ts=START + seconds[0] * SECOND)
    for count, second in enumerate(seconds, 1):
        ts = START + second * SECOND
        out += memory(pid, ts, anon_kb=20000 + 1024 * count)
        out += heap.dump(pid, ts, {
            ("main", "grow"): (count * MIB, 0),
            ("main", "vanish"): (4 * MIB, 4 * MIB * (count > 2))})
    return out


def hostile():
    heap = Heapprofd()
    trace = process(7, HOSTILE[0], ts=START) + mark(HOSTILE[3], START + SECOND)
    for count in range(1, 7):
        trace += heap.dump(7, START + count * SECOND, {
            (name,): ((8 - place) * count * MIB, 0) for place, name in enumerate(HOSTILE)})
    return trace, f"""
        INSERT INTO problem(severity, code, cause) VALUES ('warning', 'x', '{HOSTILE[3]}');
        REPLACE INTO fact VALUES ('device_model', '{HOSTILE[3]}');"""


def eventful():
    """A life of 10 dumps with a gap and a partial dump, which is killed, and then one of 6."""
    trace = (life(10, 2, [0, 1, 2, 3, 4, 5, 9, 10, 11, 12]) + mark("login", START + 2 * SECOND)
             + life(11, 4, range(15, 21)))
    return trace, f"""
        INSERT INTO gap(ts, dur, reason) VALUES ({START + 5.5 * SECOND}, {3 * SECOND}, 'link');
        UPDATE _process SET end_ts = {START + 13 * SECOND}, exit_reason = 'low_memory'
        WHERE pid = 10;
        UPDATE _dump SET whole = 0, live_bytes = NULL WHERE number = 9;
        INSERT INTO problem(severity, code, cause, remedy)
        VALUES ('loss', 'x', 'dump 9 is partial', 'Use a larger buffer.'),
          ('note', 'y', '{APP} was started', NULL), ('note', 'z', 'one clock was missing', NULL);"""


def deepening():
    """Its one stack has 20 frames in the first dump, then 200, then 300."""
    heap, trace, freed = Heapprofd(), process(7, APP, ts=START), {}
    for second, depth in enumerate((20, 200, 300), 1):
        stack = tuple(f"f{i}" for i in range(1, depth + 1))
        trace += heap.dump(7, START + second * SECOND, {**freed, stack: (MIB, 0)})
        freed[stack] = MIB, MIB
    return trace, ""


def namesakes():
    """A system function called work holds the memory, and then the app's own of that name."""
    heap = Heapprofd()
    theirs, ours = ("main", "a", ("work", "/system/lib64/libsys.so")), ("main", "b", "work")
    return (process(7, APP, ts=START) + heap.dump(7, START + SECOND, {theirs: (MIB, 0)})
            + heap.dump(7, START + 2 * SECOND, {theirs: (MIB, MIB), ours: (MIB, 0)})), ""


def shared_helper():
    """`copy` leaks under one caller, and under another it takes much once."""
    heap, trace = Heapprofd(), process(7, APP, ts=START)
    for second in range(1, 13):
        stacks = {("main", "copy", "malloc"): (second * MIB, 0),
                  ("main", "copy", "calloc"): (40 * MIB * (second > 5), 0)}
        trace += heap.dump(7, START + second * SECOND, stacks)
    return trace, ""


def allocating():
    art = Heapprofd(4).dump(10, START + SECOND, {("com.example.Cart.add",): (3 * MIB, 0)},
                            heap="com.android.art")
    return life(10, 2, range(2)) + art, ""


def mapped():
    """Two Java dumps with bitmaps, and smaps filed under the forked copy."""
    heap = JavaHeap()
    heap.add("com.example.Screen", root=JavaHeap.STICKY_CLASS)
    trace = process(7, APP, ts=START) + heap.dump(7, START) + heap.dump(7, START + SECOND, 101)
    return trace, """
        WITH d(dump_id, number) AS (SELECT id, number FROM _dump),
          b(n, width, height, reachable) AS
            (VALUES (1, 1080, 1920, 1), (2, 64, 64, 1), (3, 64, 64, 1), (4, 4000, 3000, 0))
        INSERT INTO _java_bitmap(
          dump_id, object_id, is_bitmap, width, height, self_size, native_size, reachable)
        SELECT dump_id, 10 * number + n, 1, width, height, 0, 4 * width * height, reachable
        FROM d, b WHERE number = 2 OR n = 2;
        WITH s(id, path, kb) AS (VALUES (0, '[anon:scudo:primary]', 1024), (1, '/a/libb.so', 512),
          (2, '[anon:scudo:primary]', 2048), (3, '[anon:scudo:secondary]', 1024),
          (4, '[anon:dalvik-main space (region space)]', 8192))
        INSERT INTO profiler_smaps(id, upid, ts, path, path_trimmed, private_dirty_kb)
        SELECT id, 99, 0, path, path, kb FROM s;
        INSERT INTO _smaps_range SELECT 2 * number - 2, 3 * number - 1, id FROM _dump;"""


def sampled():
    """Heap dumps, and a sample every 10 ms for 10 s. Of each second, `grow` runs on the thread
    `worker` for the first fifth, and `vanish` on `ui` for the rest; another process adds a few."""
    return life(10, 2, range(11)) + process(20, "surfaceflinger", ts=START), f"""
        INSERT INTO _thread SELECT 100 + column1, 500 + column1, column2, upid
        FROM (VALUES (1, 'worker', 10), (2, 'ui', 10), (3, 'vsync', 20))
        JOIN _process ON pid = column3;
        INSERT INTO sample_metric VALUES (0, 'samples', 'count');
        INSERT INTO sample_loss VALUES (0, {START + 7 * SECOND + 1}, 1200, 'kernel');
        WITH RECURSIVE tick(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM tick WHERE n < 999),
          site(name, id) AS (SELECT name, c.id FROM stack_profile_callsite c
                             JOIN stack_function USING (frame_id)),
          run(n, utid, name) AS (
            SELECT n, 101 + (n % 100 >= 20), iif(n % 100 < 20, 'grow', 'vanish') FROM tick
            UNION ALL SELECT n, 103, 'main' FROM tick WHERE n % 25 = 0)
        INSERT INTO stack_sample(metric_id, ts, utid, callsite_id, weight)
        SELECT 0, {START} + n * {SECOND // 100}, utid, id, 1 FROM run JOIN site USING (name);"""


def untimed():
    trace, script = sampled()
    return trace, script + """
        UPDATE stack_sample SET ts = NULL, utid = NULL;
        DELETE FROM _dump; DELETE FROM _counter; DELETE FROM fact;"""


def heapless():
    readings = b"".join(memory(7, START + i * SECOND, 1000 * i) for i in range(1, 5))
    return process(7, APP, ts=START) + readings, f"REPLACE INTO fact VALUES ('app', '{APP}');"


def out_of_memory():
    return test_top.out_of_memory(), ""


def broken_down():
    """A reading of meminfo each second, in which graphics grows by 4 MiB."""
    return life(10, 2, range(11)), f"""
        WITH RECURSIVE tick(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM tick WHERE n < 10)
        INSERT INTO _memory SELECT upid, {START} + n * {SECOND}, 9 * {MIB}, 30 * {MIB},
          (20 + 4 * n) * {MIB}, 22 * {MIB}, {MIB}, 5 * {MIB}, 11 * {MIB},
          (98 + 4 * n) * {MIB}, 0, 40, NULL
        FROM tick, _process WHERE pid = 10;"""


def with_values():
    """HPROF with a dead Activity, a hostile string, and a bitmap of a red and a blue pixel."""
    def shape(heap):
        pixels = heap.add("byte[]", 20)
        heap.contents[pixels] = bytes([255, 0, 0, 255, 0, 0, 128, 128])
        bitmap = heap.add("android.graphics.Bitmap",
                          fields={"android.graphics.Bitmap.mBuffer": pixels})
        heap.values[bitmap] = {"android.graphics.Bitmap.mWidth": ("int", 2),
                               "android.graphics.Bitmap.mHeight": ("int", 1)}
        user = heap.add("app.User", fields={"app.User.name": hprof.string(heap, HOSTILE[3]),
                                            "app.User.face": bitmap})
        heap.values[user] = {"app.User.age": ("int", 41)}
        heap.static("app.Session.user", user)
    return hprof.write(heap_with(shape, dead_shapes.listener)), ""


def main(name, database):
    makers = (out_of_memory, broken_down, with_values,
              hostile, eventful, deepening, namesakes, shared_helper, mapped, sampled, untimed,
              allocating, heapless)
    trace, script = {maker.__name__: maker for maker in makers}[name]()
    subprocess.run([HEAPLAPSE, "ingest", "-", "-o", database], check=True,
                   input=trace if name in ("out_of_memory", "with_values") else clocks(START)
                   + trace)
    with contextlib.closing(sqlite3.connect(database)) as db:
        db.executescript(script)


if __name__ == "__main__":
    main(*sys.argv[1:])
