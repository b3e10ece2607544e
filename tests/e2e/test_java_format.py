"""What ART's heap graph packets mean, in the ways that a reader most easily gets wrong."""
import tracegen as gen
from harness import Case, sql

START = gen.clocks() + gen.process(7, "app")
REFERENT = "java.lang.ref.Reference.referent"
SOFT, WEAK, FINALIZER, PHANTOM = 8, 9, 10, 11
OBJECTS = "heap_graph_object o JOIN heap_graph_class c ON c.id = o.type_id"


def graph(*parts):
    return START + b"".join(
        gen.packet({56: {1: 7, **part, 5: index < len(parts) - 1, 6: index}}, 5, 100)
        for index, part in enumerate(parts))


def reachable(database):
    return [
        name for name, in sql(database, f"SELECT c.name FROM {OBJECTS} WHERE reachable ORDER BY 1")
    ]


class Decoding(Case):
    def test_ids_and_heap_types_carry_over_packets_and_the_base_applies_to_targets_alone(self):
        database = self.ingest(graph(
            {7: {1: gen.packed([1000]), 2: 1},
             2: [{1: 1000, 2: 1, 3: 1, 9: 1, 6: 1000, 4: gen.packed([1, 1]),
                  5: gen.packed([8, 0]), 10: gen.packed([50])}]},
            {2: [{7: 8, 2: 1, 3: 2}, {1: 50, 2: 1, 3: 3}, {7: 4, 2: 1, 3: 4, 9: 2}]},
            {2: [{7: 4, 2: 1, 3: 5}], 9: {1: 1, 3: "a.A", 7: 1}, 4: {1: 1, 2: "a.A a.A.next"}}))
        self.assertEqual(
            sql(database, "SELECT self_size, heap_type FROM heap_graph_object ORDER BY 1"),
            [(size, "HEAP_TYPE_APP" if size < 4 else "HEAP_TYPE_ZYGOTE") for size in range(1, 6)])
        self.assertEqual(
            sql(database, "SELECT field_name, self_size FROM heap_graph_reference r"
                " LEFT JOIN heap_graph_object o ON o.id = owned_id ORDER BY r.id"),
            [("a.A.next", 2), ("a.A.next", None), ("runtimeInternalObjects", 3)])

    def test_sizes_and_fields_come_from_types_that_arrive_later(self):
        database = self.ingest(graph(
            {7: {1: gen.packed([1]), 2: 1},
             2: [{1: 1, 2: 1, 5: gen.packed([0, 2, 3])}, {1: 2, 2: 3}, {1: 3, 2: 4}]},
            {9: [{1: 1, 3: "a.Weak", 4: 24, 5: 2, 6: gen.packed([1, 2]), 7: WEAK},
                 {1: 2, 3: "java.lang.ref.Reference", 6: gen.packed([3]), 7: 1},
                 {1: 3, 3: "a.Held", 4: 8, 7: 1}, {1: 4, 3: "a.Referent", 4: 8, 7: 1}]},
            {4: [{1: 1, 2: "a.A a.Weak.unset"}, {1: 2, 2: "a.Held a.Weak.held"},
                 {1: 3, 2: f"java.lang.Object {REFERENT}"}]}))
        self.assertEqual(
            sql(database, "SELECT field_name, owned_id FROM heap_graph_reference ORDER BY id"),
            [("a.Weak.unset", None), ("a.Weak.held", 1), (REFERENT, 2)])
        self.assertEqual(reachable(database), ["a.Held", "a.Weak"])
        self.assertEqual(sql(database, "SELECT live_bytes FROM heap_dump"), [(32,)])

    def test_smaps_of_the_forked_child_belong_to_the_dump(self):
        heap = gen.JavaHeap()
        heap.add("a.A", root=1)
        smaps = gen.packet({68: {1: 4242, 2: {1: "/system/lib/a.so", 2: 12}}}, sequence=100)
        database = self.ingest(START + smaps + heap.dump(7, 5))
        self.assertEqual(
            sql(database,
                "SELECT pid, dump, ts, size_kb FROM heap_smaps JOIN process USING (upid)"),
            [(7, 1, 5, 12)])

    def test_an_out_of_memory_stack_runs_innermost_first(self):
        heap = gen.JavaHeap()
        heap.add("a.A", root=1)
        frames = [{1: "void a.A.grow(int)"}, {1: "void a.A.main()"}]
        error = gen.packet({131: {1: 7, 5: 1024, 8: {1: frames}}}, 5, 100)
        self.assertEqual(
            sql(self.ingest(START + error + heap.dump(7, 5)),
                "SELECT name FROM stack_profile_callsite JOIN stack_profile_frame f"
                " ON f.id = frame_id ORDER BY depth"),
            [("a.A.main",), ("a.A.grow",)])


class Reachability(Case):
    def test_soft_references_retain_and_the_zygote_s_objects_are_roots(self):
        heap = gen.JavaHeap()
        kinds = {"Soft": SOFT, "Weak": WEAK, "Final": FINALIZER, "Phantom": PHANTOM}
        for name, kind in kinds.items():
            heap.add(f"r.{name}", root=1, kind=kind, fields={REFERENT: heap.add(f"t.{name}")})
        heap.add("z.Zygote", fields={"z.Zygote.a": heap.add("z.Held")}, extra={9: 2})
        heap.add("z.Boot", extra={9: 3})
        heap.add("z.Garbage", extra={9: 1})
        self.assertEqual(
            [name for name in reachable(self.ingest(START + heap.dump(7, 5))) if name[0] != "r"],
            ["t.Soft", "z.Boot", "z.Held", "z.Zygote"])

    def test_sums_are_per_dump_and_leave_garbage_out(self):
        heap = gen.JavaHeap()
        heap.add("a.A", 10, root=1)
        heap.add("a.A", 1000)
        first = heap.dump(7, 5)
        heap.add("a.A", 20, root=1)
        database = self.ingest(START + first + heap.dump(7, 6))
        self.assertEqual(sql(database, "SELECT count(*) FROM heap_graph_class"), [(2,)])
        self.assertEqual(sql(database, "SELECT dump, live_bytes, garbage_bytes FROM heap_class"),
                         [(1, 10, 1000), (2, 30, 1000)])


class Trees(Case):
    def folded(self, heap, *args):
        run = self.heaplapse("flame", "-", "--format", "folded", *args,
                             stdin=START + heap.dump(7, 5))
        return sorted(run.stdout.splitlines())

    def test_the_root_whose_class_sorts_first_takes_a_shared_object(self):
        heap = gen.JavaHeap()
        shared = heap.add("a.Shared", 100)
        heap.add("a.Z", 1, root=1, fields={"a.Z.s": shared})
        heap.add("a.B", 2, root=1, fields={"a.B.s": shared})
        self.assertEqual(self.folded(heap), ["a.B 2", "a.B;a.Shared 100", "a.Z 1"])

    def test_targets_are_visited_by_first_mention_and_not_by_field(self):
        heap = gen.JavaHeap()
        shared = heap.add("a.Shared", 100)
        early, late = (heap.add(name, 1, fields={f"{name}.s": shared}) for name in ("a.Y", "a.X"))
        heap.add("a.Root", 1, root=1, fields={"a.Root.a": late, "a.Root.b": early})
        self.assertIn("a.Root;a.Y;a.Shared 100", self.folded(heap))

    def test_native_bytes_are_a_child_on_top_of_the_java_heap(self):
        heap = gen.JavaHeap()
        registry = heap.add("libcore.util.NativeAllocationRegistry", extra={8: 4097})
        thunk = "libcore.util.NativeAllocationRegistry$CleanerThunk"
        heap.add("sun.misc.Cleaner", kind=PHANTOM, fields={
            REFERENT: heap.add("a.Image", 10, root=1),
            "sun.misc.Cleaner.thunk": heap.add(thunk, fields={f"{thunk}.this$0": registry})})
        self.assertEqual(self.folded(heap), ["a.Image 10", "a.Image;[native] a.Image 4096"])

    def test_a_long_linked_list_folds_into_one_node(self):
        heap, node = gen.JavaHeap(), None
        for _ in range(60000):
            node = heap.add("a.Node", 10, fields={"a.Node.next": node})
        heap.add("a.List", 1, root=1, fields={"a.List.head": node})
        database = self.ingest(START + heap.dump(7, 5))
        self.assertEqual(sql(database, "SELECT max(depth) FROM heap_graph_dominator_tree"),
                         [(60001,)])
        run = self.heaplapse("flame", database, "--format", "folded", "--metric", "retained")
        self.assertEqual(sorted(run.stdout.splitlines()), ["a.List 1", "a.List;a.Node 600000"])
