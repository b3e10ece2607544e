"""What a consumer sees of traced. Both the replay device and the real traced must pass these.

A test class adds `connect()`, which returns a new traced_client.Traced.
"""
from phone import wait_until
from traced_client import find, inflated

POLLING = {1: {1: "linux.process_stats", 103: {2: True, 4: 100}}}
COUNTERS = {1: {1: 1024}, 2: POLLING}
OVERWRITTEN, DISCARDED = 3, 18


def occupancy(stats):
    written, read, overwritten, padded, cleared = (stats.get(n, 0) for n in (1, 14, 13, 15, 16))
    return written - read - overwritten + padded - cleared


class TracedContract:
    def recording(self, config=COUNTERS):
        traced = self.connect()
        traced.enable(config)
        return traced

    def refusal(self, config):
        reply = self.connect().call("EnableTracing", {1: config})
        self.assertEqual(find(reply, 1), [1])
        return find(reply, 3)[0].decode()

    def overflow(self, traced, counter):
        def has_lost_data():
            traced.call("Flush")
            return traced.buffer_stats()[0].get(counter)
        wait_until(has_lost_data, "the buffer to overflow")

    def test_a_source_for_no_producer_records_nothing(self):
        traced = self.recording({1: {1: 1024}, 2: {**POLLING, 2: "nobody"}})
        traced.stop()
        self.assertEqual(find(traced.read(), 2), [])

    def test_enable_tracing_is_answered_only_at_the_end(self):
        traced = self.recording()
        traced.call("Flush")
        self.assertNotIn(traced.enabling, traced.replies)
        traced.stop()
        self.assertEqual(find(traced.replies[traced.enabling], 1), [1])
        self.assertIsNone(traced.call("Flush"))
        self.assertEqual(traced.buffer_stats()[0][12], 1024 * 1024)

    def test_a_duration_ends_the_recording(self):
        traced = self.recording({**COUNTERS, 3: 300})
        traced.wait(traced.enabling)
        self.assertTrue(find(traced.read(), 2, 1, 3))

    def test_free_buffers_answers_enable_tracing(self):
        traced = self.recording()
        traced.call("FreeBuffers")
        self.assertEqual(find(traced.wait(traced.enabling), 1), [1])
        self.assertIsNone(traced.call("GetTraceStats"))

    def test_with_no_recording_flush_is_never_answered(self):
        traced = self.connect()
        flush = traced.send("Flush", {1: 1})
        self.assertEqual(traced.read(), [])
        self.assertIsNotNone(traced.call("DisableTracing"))
        self.assertIsNotNone(traced.call("QueryServiceState"))
        self.assertNotIn(flush, traced.replies)

    def test_bad_configs_are_refused_in_these_words(self):
        self.assertEqual(self.refusal({1: {1: 0}}),
                         "Failed to allocate tracing buffers: Invalid buffer sizes")
        self.assertEqual(self.refusal({1: {1: 4}, 2: {1: {1: "x", 2: 3}}}),
                         'Data source "x" specified an out of bounds target_buffer (3 >= 1)')
        self.assertRegex(self.refusal({1: {1: 4}, 3: 8 * 86400 * 1000}), "^Requested too long")
        self.assertRegex(self.refusal({1: {1: 4}, 8: True}), "^When write_into_file==true")
        self.recording({1: {1: 4}, 22: "taken"})
        self.assertEqual(self.refusal({1: {1: 4}, 22: "taken"}),
                         "A trace with this unique session name (taken) already exists")

    def test_a_sixth_recording_is_refused(self):
        for _ in range(5):
            self.recording({1: {1: 4}, 2: {1: {1: "nobody.registered.this"}}})
        self.assertRegex(self.refusal({1: {1: 4}}),
                         r"^Too many concurrent tracing sesions \(5\) for uid \d+ limit is 5$")

    def test_a_second_enable_tracing_fails_the_first(self):
        traced = self.recording()
        second = traced.call("EnableTracing", {1: COUNTERS})
        self.assertIn(b"already active", find(second, 3)[0])
        self.assertIsNone(traced.wait(traced.enabling))

    def test_a_closed_connection_frees_its_recording(self):
        first, second = self.recording(), self.connect()
        self.assertEqual(find(second.call("QueryServiceState"), 1, 3), [1])
        first.close()
        wait_until(lambda: find(second.call("QueryServiceState"), 1, 3) == [0], "it to be freed")

    def test_process_data_waits_for_a_flush(self):
        traced = self.recording({1: {1: 1024}, 2: {1: {1: "linux.sys_stats", 104: {1: 60000}}}})
        self.assertEqual(find(traced.read(), 7), [])
        wait_until(lambda: traced.call("Flush") and find(traced.read(), 7, 1), "meminfo")

    def test_reading_consumes_and_ends_with_the_time(self):
        traced = self.recording()
        traced.stop()
        self.assertGreater(occupancy(traced.buffer_stats()[0]), 0)
        first, second = traced.read(), traced.read()
        self.assertEqual(occupancy(traced.buffer_stats()[0]), 0)
        for number in (2, 6, 33, 45):
            self.assertTrue(find(first, number), number)
            self.assertFalse(find(second, number), number)
        for packets in (first, second):
            self.assertEqual(len([p for p in packets if find(p, 69, 4) and find(p, 8)]), 1)
        self.assertEqual(find([p for p in first if find(p, 10) != [1]][0], 42), [1])

    def test_a_ring_recovers_from_an_overflow(self):
        traced = self.recording({1: {1: 32}, 2: [POLLING] * 4})
        self.overflow(traced, OVERWRITTEN)
        traced.read()
        wait_until(lambda: traced.call("Flush") and find(traced.read(), 9), "more counters")

    def test_a_discard_buffer_stays_closed(self):
        traced = self.recording({1: {1: 32, 4: 2}, 2: [POLLING] * 4})
        self.overflow(traced, DISCARDED)
        traced.read()
        before = traced.buffer_stats()[0]
        wait_until(lambda: traced.call("Flush") and
                   traced.buffer_stats()[0][DISCARDED] > before[DISCARDED], "more to be discarded")
        self.assertEqual(traced.buffer_stats()[0][1], before[1])

    def test_deflate_is_a_zlib_stream_of_records(self):
        traced = self.recording({**COUNTERS, 24: 1})
        traced.stop()
        packets = traced.read()
        self.assertEqual(len(find(packets, 50)), len(packets))
        self.assertTrue(find(inflated(packets), 2, 1, 3))

    def test_an_instance_is_reported_stopped_and_then_started(self):
        traced = self.connect()
        events = traced.send("ObserveEvents", {1: [1, 2]})
        traced.enable(COUNTERS)
        while not find(traced.parts[events], 1, 2):
            traced.receive()
        changes = find(traced.parts[events], 1, 1)
        self.assertEqual(set(find(changes, 1)), {b"perfetto.traced_probes"})
        self.assertEqual(set(find(changes, 2)), {b"linux.process_stats"})
        self.assertEqual((find(changes, 3)[0], find(changes, 3)[-1]), (1, 2))

    def test_a_detached_recording_outlives_its_connection(self):
        first, second = self.recording({**COUNTERS, 22: "kept"}), self.connect()
        self.assertIsNotNone(first.call("Detach", {1: "key"}))
        first.close()
        self.assertIsNone(second.call("Attach", {1: "other"}))
        self.assertEqual(find(second.call("Attach", {1: "key"}), 1, 22), [b"kept"])
        second.enabling = second.send("EnableTracing", {2: True})
        second.stop()
        self.assertTrue(find(second.read(), 2))

    def test_without_its_trigger_a_recording_is_empty(self):
        traced = self.recording({**COUNTERS, 17: {1: 1, 2: {1: "never"}, 3: 100}})
        traced.wait(traced.enabling)
        self.assertEqual(traced.read(), [])
