"""One tree in every format."""
import re
import shutil
import unittest
from xml.etree import ElementTree

import tracegen
from graphs import GraphCase, read_folded, read_json, read_pprof, read_speedscope
from harness import DATA, full_only
from tracegen import SECOND, Heapprofd

GALLERY = DATA / "gallery-leak.pftrace"
SVG = "{http://www.w3.org/2000/svg}"


def svg_boxes(text):
    """{name: the attributes of its last box}"""
    groups = ElementTree.fromstring(text).find(f"{SVG}g[@id='boxes']")
    return {group[0].text.split("\nTotal")[0]: group[1].attrib for group in groups}


class Formats(GraphCase):
    def output(self, name, *args):
        return self.heaplapse("flame", *args, "--format", name, binary=name == "pprof").stdout

    def test_filters_reach_every_format(self):
        for args in [GALLERY], [GALLERY, "--focus", "on_scroll", "--hide", "^std", "--inverted"]:
            stacks = self.flame(*args)
            self.assertGreater(len(stacks), 1)
            self.assertEqual(read_pprof(self.output("pprof", *args)), stacks)
            self.assertEqual(read_speedscope(self.output("speedscope", *args)), stacks)
            self.assertEqual(read_json(self.output("json", *args)), stacks)
            total = f"{sum(stacks.values()) / 2**20:.1f} MiB"
            self.assertIn(total, self.output("svg", *args))
            self.assertIn(total, self.output("table", *args))

    def test_names_stay_text(self):
        names = ["</script>", "a;b", '<&">', "]]>", b"bad\xff", "two\nlines", "\x1b[31m", "名前"]
        trace = self.write("names.pftrace", b"".join([
            tracegen.clocks(), tracegen.process(7, "<b>&"),
            Heapprofd().dump(7, SECOND, {(name,): (64, 0) for name in names})]))
        names[4] = "bad\ufffd"
        stacks = {(name,): 64 for name in names}
        self.assertEqual(read_pprof(self.output("pprof", trace)), stacks)
        self.assertEqual(read_speedscope(self.output("speedscope", trace)), stacks)
        self.assertEqual(read_json(self.output("json", trace)), stacks)
        self.assertEqual(set(svg_boxes(self.output("svg", trace))),
                         {"all", *(name.replace("\x1b", "\ufffd") for name in names)})
        self.assertEqual(
            {stack[0] for stack in self.flame(trace)},
            {"</script>", "a:b", '<&">', "]]>", "bad\ufffd", r"two\nlines", r"\x1b[31m", "名前"})
        self.assertNotIn("\x1b", self.output("table", trace))
        self.heaplapse("flame", trace, "--all", "-o", "all")
        self.assertIn("&lt;b&gt;&amp;", (self.dir / "all/index.html").read_text())

    def test_the_file_name_chooses_the_format(self):
        for name, start in {"a.svg": b"<?xml", "a.pb.gz": b"\x1f\x8b", "a.json": b'{"whole"',
                            "a.speedscope.json": b'{"$schema"', "a.txt": b"Native heap"}.items():
            self.heaplapse("flame", GALLERY, "-o", name)
            self.assertTrue((self.dir / name).read_bytes().startswith(start), name)

    def test_directions(self):
        icicle = svg_boxes(self.output("svg", GALLERY))
        flame = svg_boxes(self.output("svg", GALLERY, "--direction", "flame"))
        self.assertLess(int(icicle["all"]["y"]), int(icicle["main"]["y"]))
        self.assertGreater(int(flame["all"]["y"]), int(flame["main"]["y"]))

    def test_hot_spots_count_recursion_once_and_charge_the_allocators_caller(self):
        totals = {("walk", "walk", "std::grow", "malloc"): (300, 0), ("walk", "leaf"): (100, 0)}
        trace = self.write("hot.pftrace", tracegen.clocks() + Heapprofd().dump(7, SECOND, totals))
        rows = [row.split()[:7] for row in self.output("table", trace).splitlines()[4:]]
        self.assertEqual(rows, [
            "300 B 75.0% 400 B 100.0% walk".split(), "100 B 25.0% 100 B 25.0% leaf".split(),
            "0 B 0.0% 300 B 75.0% std::grow".split(), "0 B 0.0% 300 B 75.0% malloc".split()])

    def test_all_dumps_share_a_scale(self):
        self.heaplapse("flame", GALLERY, "--all", "-o", "svg")
        self.heaplapse("flame", GALLERY, "--all", "-o", "folded", "--format", "folded")
        links = re.findall(r'href="(dump-\d\d)\.svg"', (self.dir / "svg/index.html").read_text())
        self.assertEqual(len(links), 21)
        totals = [sum(read_folded((self.dir / f"folded/{link}.folded").read_text()).values())
                  for link in links]
        self.assertEqual(totals[-1], 35_247_472)
        for link, total in zip(links, totals):
            root = svg_boxes((self.dir / f"svg/{link}.svg").read_text())["all"]
            self.assertAlmostEqual(float(root["width"]), 1160 * total / max(totals), delta=1.1)

        self.heaplapse("flame", GALLERY, "--all", "-o", "some", "--range", "3..5")
        self.assertEqual(sorted(path.name for path in self.dir.glob("some/*")),
                         ["dump-03.svg", "dump-04.svg", "dump-05.svg", "index.html"])

    @full_only  # Go compiles pprof when it is first used
    @unittest.skipUnless(shutil.which("go"), "Go, which has pprof, is not installed")
    def test_pprof_itself_reads_the_same_stacks(self):
        for args in [GALLERY], [DATA / "app-leak.pftrace", "--heap", "java"]:
            self.heaplapse("flame", *args, "-o", "heap.pb.gz")
            text = self.go("tool", "pprof", "-traces", "-unit=B", "heap.pb.gz")
            stacks = {}
            for trace in re.split(r"-+\+-+\n", text)[1:-1]:
                size, frames = trace.split("B ", 1)
                stacks[tuple(line.strip() for line in frames.splitlines())[::-1]] = int(size)
            self.assertEqual(stacks, self.flame(*args))
