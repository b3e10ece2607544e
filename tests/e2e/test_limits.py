"""Past each limit in docs/files.md comes a clear refusal, in bounded memory and time."""
import gzip
import resource

import apps
from harness import BUILD, Case, full_only, sql
from tracegen import SECOND, Heapprofd, deflated, message, packed, packet, varint

KIB, MIB, GIB = 2**10, 2**20, 2**30
NAME_LIMIT, DEPTH_LIMIT = 256 * KIB, 65536
SANITIZED = "-fsanitize" in (BUILD / "compile_commands.json").read_text()


def zstd_of_zeros(size, head=b""):
    """One frame: `head`, then blocks that each repeat a zero 128 KiB times."""
    def block(kind, length, content, last=0):
        return (length << 3 | kind << 1 | last).to_bytes(3, "little") + content
    return (b"\x28\xb5\x2f\xfd\x00\x38" + block(0, len(head), head)
            + block(1, 128 * KIB, b"\0") * (size // (128 * KIB)) + block(0, 0, b"", last=1))


def record_of_zeros(size):
    """The start of a packet whose unknown field is the `size` bytes that follow."""
    field = varint(999 << 3 | 2) + varint(size)
    return b"\x0a" + varint(len(field) + size) + field


def one_dump(stack):
    return apps.start() + Heapprofd().dump(100, SECOND, {stack: (4096, 0)})


def doubling(function, times, prefix=""):
    """A mangled function of A<X, X>, where X is again such a pair, and so on. After the prefix
    "Dp", a demangler searches all of that type before it writes any."""
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    return (f"_Z{len(function)}{function}{prefix}1AI" + "S_I" * times + "iiE"
            + "".join(f"S{digit}_E" for digit in digits[:times]))


class Limits(Case):
    def capped(self, content, exit, memory=GIB):
        """The caps are many times what is needed, and far under what the input asks for."""
        def cap():
            resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
            if not SANITIZED:  # their shadow memory takes terabytes of addresses
                resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        path = self.write("input", content) if isinstance(content, (str, bytes)) else content
        return self.heaplapse("ingest", path, "-o", "out.db", exit=exit, preexec_fn=cap).stderr

    def assertRefused(self, content, reason, **options):
        (self.dir / "out.db").unlink(missing_ok=True)
        self.assertRegex(self.capped(content, 3, **options), f"^error: .*{reason}.*\n  [A-Z]")
        self.assertEqual(list(self.dir.glob("out.db*")), [])

    def test_a_name_is_whole_or_refused(self):
        self.capped(one_dump(("f" * NAME_LIMIT,)), 0)
        self.assertEqual(sql(self.dir / "out.db", "SELECT length(name) FROM stack_function"),
                         [(NAME_LIMIT,)])
        name = "f" * (NAME_LIMIT + 1)
        symbols = {1: Heapprofd().library, 3: {1: 16, 2: {1: name}}}
        for content in (one_dump((name,)), one_dump((("f", "/lib" * (NAME_LIMIT // 4 + 1)),)),
                        apps.start(name=name), apps.java(lambda heap, n: heap.add(name), 1),
                        one_dump(("",)) + packet({61: symbols}), f"main;{name} 1\n"):
            self.assertRefused(content, "a name longer than 256 KiB")

    def test_a_stack_is_whole_or_refused(self):
        self.capped(one_dump(("f",) * DEPTH_LIMIT), 0)
        self.assertEqual(sql(self.dir / "out.db", "SELECT count(*) FROM stack_profile_callsite"),
                         [(DEPTH_LIMIT,)])
        stack = ("f",) * (DEPTH_LIMIT + 1)
        for content in (one_dump(stack), ";".join(stack) + " 1\n"):
            self.assertRefused(content, "a stack of more than 65,536 frames")

    def test_a_long_name_or_stack_cannot_be_used_without_end(self):
        count = 20_000
        frames = [{1: i, 2: 1, 3: 1, 4: i} for i in range(1, count + 1)]
        long_names = {5: {1: 1, 2: "f" * NAME_LIMIT}, 19: {1: 1}, 6: frames,
                      7: {1: 1, 2: packed(range(1, count + 1))}}
        unresolvable = {19: {1: 1}, 6: {1: 1, 3: 1}, 7: {1: 1, 2: packed([1] * 60_000 + [2])}}
        for interned in (long_names, unresolvable):
            samples = packet({66: {2: 100, 3: 100, 4: 1}}, SECOND, 2) * count
            self.assertRefused(apps.start() + packet({13: 1, 12: interned}, sequence=2) + samples,
                               "more than 256 times its size")

    def test_a_name_that_demangles_without_end_stays_mangled(self):
        names = ("_ZN1a1bEi", doubling("small", 2), doubling("long", 16), doubling("endless", 34),
                 "_ZN1c1dEv", doubling("silent", 34, "Dp"), "_ZN1e1fEv")
        self.capped(one_dump(names), 0)
        self.assertEqual(
            [name for name, in sql(self.dir / "out.db",
                                   "SELECT name FROM stack_function ORDER BY frame_id")],
            ["a::b(int)", "small(A<A<A<int, int>, A<int, int> >, A<A<int, int>, A<int, int> > >)",
             names[2], names[3], "c::d()", names[5], "e::f()"])

    def test_names_demangle_only_so_far(self):
        self.assertRefused(one_dump(tuple(doubling(f"f{i}", 34) for i in range(10))),
                           "names take too long to demangle")
        self.assertRefused(one_dump(tuple(doubling(f"f{i}", 13) for i in range(2500))),
                           "more than 256 times its size")

    def test_a_packet_has_a_largest_size(self):
        path = self.write("sparse", apps.start() + record_of_zeros(256 * MIB))
        with open(path, "ab") as file:
            file.truncate(257 * MIB)
        self.assertRefused(path, "a packet of more than 256 MiB")

    def test_a_packet_with_too_many_fields_is_damage(self):
        self.assertIn("damaged", self.capped(apps.start() + packet({999: [1] * 257}), 5))

    def test_a_compressed_packet_has_a_largest_content(self):
        bombs = packet({133: zstd_of_zeros(4 * GIB)}) * 10
        self.assertRefused(apps.start() + bombs, "holds more than 512 MiB", memory=2 * GIB)

    def test_compressed_packets_do_not_nest(self):
        self.assertIn("damaged", self.capped(apps.start() + deflated(deflated(apps.start())), 5))

    def test_a_file_unpacks_only_so_far(self):
        filler = zstd_of_zeros(MIB, record_of_zeros(MIB))
        for content in (zstd_of_zeros(0, apps.start()) + filler * 20_000,
                        apps.start() + packet({133: filler}) * 20_000):
            self.assertRefused(gzip.compress(content), "more than 500 times its size")

    @full_only
    def test_a_message_decodes_only_so_far(self):
        processes = message({2: b"\x0a\x00" * (64 * MIB)})
        self.assertRefused(apps.start() + deflated(message({1: processes})), "more than 1 GiB",
                           memory=3 * GIB)

    def test_other_tools_profiles_have_limits(self):
        events = "".join(f"app 1/1 1.0: 5 event{i}: 4010 main+0x20 (/app)\n" for i in range(257))
        self.assertRefused(events, "more than 256 kinds of samples")
        self.assertRefused("main 1\n" + "f;" * (9 * MIB) + " 1\n", "longer than 16")
        self.assertRefused('{"traceEvents": [' + "[" * 100_000, "depth")

    def test_weights_too_large_to_add_up_are_kept_but_not_drawn(self):
        def profile(*weights):
            return message({1: [{1: 1}, {1: 2}], 2: [{1: 1, 2: [weight, 7]} for weight in weights],
                            4: {1: 1, 4: {1: 1}}, 5: {1: 1, 2: 3}, 6: ["", "heavy", "light", "f"]})
        heavy = ("flame", "out.db", "--metric", "heavy", "--format", "folded")
        self.capped(profile(23 * 10**17, 23 * 10**17), 0)
        self.assertEqual(self.heaplapse(*heavy).stdout, f"f {46 * 10**17}\n")

        for weights in [(2**63 - 1,), (-2**63,), (2**61, 2**61), (-2**61, -2**61)]:
            self.capped(profile(*weights), 0)
            for command in (heavy, ("report", "out.db")):
                refusal = self.heaplapse(*command, exit=3).stderr
                self.assertIn("add up to more than 4.6e+18", refusal)
            self.assertFalse((self.dir / "out.html").exists())
            light = self.heaplapse("flame", "out.db", "--metric", "light", "--format", "folded")
            self.assertEqual(light.stdout, f"f {7 * len(weights)}\n")
