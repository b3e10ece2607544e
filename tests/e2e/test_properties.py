"""What must hold for any recording, tried on seeded random ones."""
import gzip
import random
import zlib

import apps
from graphs import GraphCase, read_json
from harness import FULL, sql
from tracegen import SECOND, Heapprofd, JavaHeap, message, packet

SEEDS = range(40 if FULL else 2)
VIEWS = [("--heap", "native"), ("--heap", "native", "--metric", "allocated"),
         ("--heap", "java"), ("--heap", "java", "--metric", "retained")]


def cut(rng, items, most):
    """The items in order, in runs of random lengths."""
    at = 0
    while at < len(items):
        size = rng.randint(1, most)
        yield items[at:at + size]
        at += size


class Recording:
    def __init__(self, seed):
        rng = random.Random(seed)
        stacks = sorted({tuple(rng.choices("abcd", k=rng.randint(1, 6))) for _ in range(40)})
        self.totals = {stack: (rng.randrange(2**20, 2**40), rng.randrange(2**20))
                       for stack in stacks}
        self.heap = JavaHeap()
        for number in range(80):
            self.heap.add(f"a.{rng.choice('ABCD')}", rng.randrange(8, 999),
                          root=1 if number % 20 == 0 else None)
        for _ in range(160):
            self.heap.link(rng.randint(1, 80), f"a.A.{rng.choice('xyz')}", rng.randint(1, 80))

    def sizes(self):
        """The total of each of VIEWS, worked out apart from the program."""
        objects, reached = self.heap.objects, set()
        pending = list(self.heap.roots[1])
        while pending:
            key = pending.pop()
            if key not in reached:
                reached.add(key)
                pending += objects[key][5]
        allocated, freed = map(sum, zip(*self.totals.values()))
        return [allocated - freed, allocated] + [sum(objects[key][3] for key in reached)] * 2

    def packets(self, rng, most):
        """Each dump, in packets of at most `most` samples or objects."""
        writer = Heapprofd()
        samples = [{1: writer.callstack(stack), 2: allocated, 3: freed}
                   for stack, (allocated, freed) in self.totals.items()]
        yield apps.start() + packet({13: 1, 12: writer.new}, sequence=2)
        runs = list(cut(rng, samples, most))
        for index, run in enumerate(runs):
            dump = {1: 100, 2: run, 9: SECOND, 11: "libc.malloc"}
            yield packet({37: {5: dump, 6: index + 1 < len(runs), 7: index}}, SECOND, 2)

        roots, objects, names = self.heap.parts()
        parts = [roots, *({2: run} for run in cut(rng, objects[2], most)), names]
        yield from self.heap.packets(100, SECOND, parts=parts)

    def whole(self):
        return b"".join(self.packets(random.Random(0), 10**9))


class Properties(GraphCase):
    def test_children_sum_to_their_parents_and_roots_to_the_heap(self):
        for seed in SEEDS:
            recording = Recording(seed)
            database = self.ingest(recording.whole())
            for view, size in zip(VIEWS, recording.sizes()):
                for shape in ((), ("--inverted",), ("--hide", "^(b|a.B)$")):
                    with self.subTest(seed=seed, view=view, shape=shape):
                        tree = self.heaplapse("flame", database, *view, *shape, "--format", "json")
                        self.assertEqual(sum(read_json(tree.stdout).values()), size)
            self.assertEqual(sql(database, """
                SELECT node_id FROM java_tree_size s WHERE total_bytes != self_bytes + (
                  SELECT total(total_bytes) FROM java_tree_node n JOIN java_tree_size c
                  ON c.node_id = n.id AND c.dump_id = s.dump_id
                  WHERE n.parent_id = s.node_id)"""), [])

    def test_a_diff_with_itself_is_empty(self):
        for seed in SEEDS:
            database = self.ingest(Recording(seed).whole())
            for view in VIEWS:
                with self.subTest(seed=seed, view=view):
                    unchanged = {stack: (size, size)
                                 for stack, size in self.flame(database, *view).items()}
                    self.assertTrue(unchanged)
                    self.assertEqual(self.diff(database, database, *view), unchanged)

    def test_how_dumps_are_cut_into_packets_batches_and_members_changes_nothing(self):
        tables = ("heap_dump", "heap_stack", "heap_class", "heap_path", "heap_graph_object",
                  "heap_graph_reference", "heap_graph_dominator_tree", "problem")

        def content(trace):
            database = self.ingest(trace)
            return [sql(database, f"SELECT * FROM {table}") for table in tables]

        for seed in SEEDS:
            rng, recording = random.Random(seed), Recording(seed)
            expected = content(recording.whole())
            self.assertTrue(all(expected[:-1]))
            packets = list(recording.packets(rng, 7))
            batches = b"".join(message({1: {50: zlib.compress(b"".join(run))}})
                               for run in cut(rng, packets, 5))
            members = b"".join(map(gzip.compress, cut(rng, batches, 300)))
            for trace in (b"".join(packets), batches, members):
                self.assertEqual(content(trace), expected, seed)
