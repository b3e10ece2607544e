"""Readers of the flame graph formats that share no code with the writers. Each returns
{stack: weight}, where a stack is a tuple of names, outermost first."""
import gzip
import json
from collections import Counter, defaultdict

from harness import Case


def read_folded(text, columns=1):
    stacks = {}
    for line in text.split("\n")[:-1]:
        stack, *weights = line.rsplit(" ", columns)
        key = tuple(stack.split(";"))
        assert key not in stacks, f"{stack} has two lines"
        stacks[key] = int(weights[0]) if columns == 1 else tuple(map(int, weights))
    return stacks


def take_varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return value - (value >> 63 << 64), at


def fields(data):
    found, at = defaultdict(list), 0
    while at < len(data):
        tag, at = take_varint(data, at)
        value, at = take_varint(data, at)
        if tag & 7 == 2:
            value, at = data[at:at + value], at + value
        found[tag >> 3].append(value)
    return found


def read_pprof(data):
    profile = fields(gzip.decompress(data))
    strings = [text.decode() for text in profile[6]]
    functions = {f[1][0]: strings[f[2][0]] for f in map(fields, profile[5])}
    names = {at[1][0]: functions[fields(at[4][0])[1][0]] for at in map(fields, profile[4])}
    stacks = Counter()
    for sample in map(fields, profile[2]):
        stack, at = (), 0
        while at < len(sample[1][0]):
            location, at = take_varint(sample[1][0], at)
            stack = (names[location], *stack)
        stacks[stack] += sample[2][0]
    return dict(stacks)


def read_speedscope(text, profile=0):
    document = json.loads(text)
    frames, chosen = document["shared"]["frames"], document["profiles"][profile]
    assert chosen["endValue"] == sum(chosen["weights"])
    return {tuple(frames[i]["name"] for i in sample): weight
            for sample, weight in zip(chosen["samples"], chosen["weights"])}


def read_json(text):
    nodes = json.loads(text)["nodes"]
    paths, below = [()], Counter()
    for node in nodes[1:]:
        paths.append((*paths[node["parent_id"]], node["name"]))
        below[node["parent_id"]] += node["total_bytes"]
    assert all(n["total_bytes"] == n["self_bytes"] + below[n["id"]] for n in nodes)
    return {path: node["self_bytes"] for path, node in zip(paths, nodes) if node["self_bytes"]}


class GraphCase(Case):
    def flame(self, *args, **options):
        return read_folded(self.heaplapse("flame", *args, "--format", "folded", **options).stdout)

    def total(self, *args, **options):
        return sum(self.flame(*args, **options).values())

    def diff(self, *args, **options):
        """{stack: (before, after)}"""
        return read_folded(self.heaplapse("diff", *args, "--format", "folded", **options).stdout, 2)

    def refused(self, *args, exit=2):
        """The message of a command that must print no result."""
        run = self.heaplapse(*args, exit=exit)
        self.assertEqual(run.stdout, "")
        return run.stderr
