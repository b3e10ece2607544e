"""What a trace says of the system around the heaps, as Perfetto's tables give it."""
import tracegen as gen
from harness import Case, sql


class System(Case):
    def metadata(self, trace):
        return dict(sql(self.ingest(trace), "SELECT name, str_value FROM metadata"))

    def test_the_config_is_kept_as_text(self):
        config = gen.packet({33: {1: {1: 4096}, 3: 5000}})
        self.assertEqual(self.metadata(config)["trace_config_pbtxt"],
                         "buffers {\n  size_kb: 4096\n}\nduration_ms: 5000")

    def test_the_uuid_comes_from_the_config_unless_it_has_a_packet(self):
        config = gen.packet({33: {27: 1, 28: 2}})
        self.assertEqual(self.metadata(config)["trace_uuid"],
                         "00000000-0000-0001-0000-000000000002")
        self.assertEqual(self.metadata(gen.packet({89: {1: 3, 2: 4}}) + config)["trace_uuid"],
                         "00000000-0000-0003-0000-000000000004")

    def test_what_android_gives_in_place_of_a_long_property_is_no_build(self):
        real = "acme/one/one:12/SP1A/77:user/release-keys"
        notice = "Must use __system_property_read_callback() to read"
        for given, kept in (real, real), (notice, None):
            trace = gen.packet({45: {2: given}}) + gen.Heapprofd().dump(7, 1, {("f",): (8, 0)})
            self.assertEqual(self.metadata(trace).get("android_build_fingerprint"), kept)
            self.assertEqual(self.json("info", "built.db")["device"]["fingerprint"], kept)

    def test_art_adds_its_packages_after_the_devices_list(self):
        art = [gen.packet({131: {1: 7, 2: uid, 4: "app"}}, 5) for uid in (10001, 1010001, 1010001)]
        database = self.ingest(b"".join(art) + gen.packet({47: {1: {1: "app", 2: 10001, 3: 1}}}))
        self.assertEqual(sql(database, "SELECT uid, debuggable FROM package_list"),
                         [(10001, 1), (10001, 0), (1010001, 0), (1010001, 0)])

    def test_the_watermark_keeps_the_ends_of_a_level_stretch(self):
        sizes = [5, 4, 3, 2, 6, 1, 1, 1]
        database = self.ingest(b"".join(gen.memory(7, ts, kb) for ts, kb in enumerate(sizes, 1)))
        self.assertEqual(
            sql(database, "SELECT ts, dur, rss_high_watermark / 1024 "
                          "FROM memory_rss_high_watermark_per_process"),
            [(1, 1, 5), (2, 2, 5), (4, 1, 5), (5, 1, 6), (6, 2, 6)])

    def test_the_stack_of_an_out_of_memory_error_is_deobfuscated(self):
        error = gen.packet({131: {1: 7, 2: 10001, 4: "app", 5: 64, 8: {1: {1: "void a.b()"}}}}, 5)
        mapping = gen.packet({64: {1: "app", 3: {1: "a", 2: "Cart", 4: {1: "b", 2: "fill"}}}})
        self.assertEqual(
            sql(self.ingest(error + mapping),
                "SELECT stack FROM heap_graph_thread_callsite JOIN stack_text USING (callsite_id)"),
            [("Cart.fill",)])
