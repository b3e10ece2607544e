"""Heaps whose shapes would overflow a stack or take quadratic time."""
import subprocess

from harness import BUILD, FULL, Case, sql

SIZE = 2_000_000 if FULL else 100_000


class Shapes(Case):
    def made(self, shape, size=SIZE, dumps=1, *args):
        command = [BUILD / "tests/make_trace", shape, str(size), str(dumps)]
        database = self.ingest(subprocess.check_output(command), *args)
        self.assertEqual(sql(database, "PRAGMA integrity_check"), [("ok",)])
        return database

    def test_a_long_list_is_one_deep_chain_of_dominators_and_one_node(self):
        db = self.made("list")
        self.assertEqual(
            sql(db, "SELECT max(depth), sum(idom_id = 0) FROM heap_graph_dominator_tree"),
            [(SIZE + 1, 1002)])
        self.assertEqual(sql(db, "SELECT path, live_count FROM heap_path ORDER BY 2 DESC LIMIT 1"),
                         [("ROOT_JNI_GLOBAL > org.example.Class2", SIZE)])

    def test_one_array_dominates_all_its_elements(self):
        self.assertEqual(
            sql(self.made("array"), "SELECT count(*), max(owner_id) FROM heap_graph_reference r "
                "JOIN heap_graph_dominator_tree d ON d.id = r.owned_id AND d.idom_id = r.owner_id"),
            [(SIZE, 0)])

    def test_roots_dominate_only_themselves(self):
        self.assertEqual(
            sql(self.made("roots"), "SELECT sum(dominated_obj_count), count(idom_id) "
                "FROM heap_graph_dominator_tree"), [(SIZE, 0)])

    def test_each_of_many_classes_has_its_row(self):
        self.assertEqual(sql(self.made("classes", SIZE // 10),
                             "SELECT count(*) FROM heap_class WHERE live_count = 1"),
                         [(SIZE // 10 + 1,)])

    def test_sparse_and_unordered_ids_give_the_same_heap(self):
        question = "SELECT * FROM android_heap_graph_class_aggregation"
        ordered = sql(self.made("heap", SIZE // 5), question)
        self.assertGreater(len(ordered), 20)
        self.assertEqual(sql(self.made("sparse", SIZE // 5), question), ordered)

    def test_deep_stacks_keep_every_frame(self):
        db = self.made("deep", 200, 2)
        self.assertEqual(sql(db, "SELECT max(depth) FROM stack_profile_callsite"), [(499,)])
        self.assertEqual(sql(db, "SELECT sum(live_bytes) FROM heap_stack WHERE dump = 2"),
                         [(200 * 4096,)])

    def test_the_last_dump_alone_can_keep_its_objects(self):
        question = ("SELECT o.id, o.graph_sample_ts, r.owned_id, r.field_name "
                    "FROM heap_graph_object o JOIN heap_graph_reference r USING (reference_set_id) "
                    "WHERE o.id >= 2000")
        everything = sql(self.made("heap", 1000, 3), question)
        db = self.made("heap", 1000, 3, "--objects", "last")
        self.assertEqual(sql(db, "SELECT has_objects, live_count FROM heap_dump ORDER BY dump"),
                         [(0, 1000), (0, 1000), (1, 1000)])
        self.assertEqual(sql(db, "SELECT count(*) FROM heap_graph_object"), [(1000,)])
        self.assertEqual(sorted(sql(db, question), key=str), sorted(everything, key=str))

    def test_the_last_dump_is_the_latest_even_if_an_older_one_follows_it(self):
        three, two = (subprocess.check_output([BUILD / "tests/make_trace", "heap", "1000", dumps])
                      for dumps in "32")
        db = self.ingest(three + two, "--objects", "last")
        self.assertEqual(sql(db, "SELECT has_objects, live_count FROM heap_dump ORDER BY ts"),
                         [(0, 1000)] * 4 + [(1, 1000)])
