"""Small traces, written as a device writes them, with an encoder that shares no code with ours."""
import zlib

SECOND = 10**9


def varint(n):
    n &= 2**64 - 1
    out = bytearray()
    while n > 127:
        out.append(n & 127 | 128)
        n >>= 7
    return bytes(out) + bytes([n])


def packed(numbers):
    return b"".join(map(varint, numbers))


def message(fields):
    """Encode {number: value}. A dict nests, a list repeats, and None is left out."""
    out = []
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                out.append(varint(number << 3) + varint(value))
            elif value is not None:
                if isinstance(value, dict):
                    value = message(value)
                elif isinstance(value, str):
                    value = value.encode()
                padded = bytes(len(value) >> s & 127 | 128 * (s < 21) for s in (0, 7, 14, 21))
                out.append(varint(number << 3 | 2) + padded + value)
    return b"".join(out)


def packet(fields, ts=None, sequence=None):
    return message({1: {8: ts, **fields, 10: sequence}})


def deflated(packets):
    return packet({50: zlib.compress(packets)})


def clocks(boot=0, monotonic=None):
    monotonic = boot if monotonic is None else monotonic
    readings = {6: boot, 3: monotonic, 4: monotonic}
    return packet({6: {1: [{1: clock, 2: time} for clock, time in readings.items()]}}, sequence=1)


def process(pid, name, uid=10001, ts=0):
    return packet({2: {1: {1: pid, 2: 1, 3: name, 5: uid}}}, ts, sequence=3)


def memory(pid, ts, anon_kb, file_kb=0, swap_kb=0):
    counters = {1: pid, 3: anon_kb + file_kb, 4: anon_kb, 5: file_kb, 6: 0, 7: swap_kb}
    return packet({9: {1: counters}}, ts, sequence=3)


def mark(name, ts):
    return packet({46: {1: name}}, ts)


class Heapprofd:
    """One heapprofd sequence. A stack is a tuple of frames, outermost first; a frame is a name, or
    a (name, library) pair."""

    def __init__(self, sequence=2, library="/data/app/~~x/com.example.app-y/lib/arm64/libapp.so"):
        self.sequence, self.library = sequence, library
        self.index = 0
        self.ids = {}
        self.new = {}

    def intern(self, table, key, define):
        ids = self.ids.setdefault(table, {})
        if key not in ids:
            fields = define()
            ids[key] = len(ids) + 1
            self.new.setdefault(table, []).append({1: ids[key], **fields})
        return ids[key]

    def text(self, table, text):
        return self.intern(table, text, lambda: {2: text})

    def mapping(self, path):
        return self.intern(19, path, lambda: {
            4: 4096, 5: 2**32, 7: [self.text(17, part) for part in path.strip("/").split("/")]})

    def frame(self, frame):
        name, library = frame if isinstance(frame, tuple) else (frame, self.library)
        return self.intern(6, (name, library), lambda: {
            2: self.text(5, name), 3: self.mapping(library), 4: 16 * len(self.ids[6]) + 16})

    def callstack(self, stack):
        return self.intern(7, stack, lambda: {2: [self.frame(frame) for frame in stack]})

    def dump(self, pid, ts, totals, heap="libc.malloc", interval=4096, header=None):
        """`totals` maps a stack to (allocated, freed) bytes so far, and optionally both counts."""
        samples = []
        for stack, (allocated, freed, *counts) in totals.items():
            counts = counts or [-(-allocated // interval), -(-freed // interval)]
            samples.append({
                1: self.callstack(stack), 2: allocated, 3: freed, 5: counts[0], 6: counts[1]})
        dump = {1: pid, 2: samples, 9: ts, 11: heap, 12: interval, 13: interval, **(header or {})}
        first = packet({13: 1, 42: 1}, sequence=self.sequence) if self.index == 0 else b""
        body = packet({37: {5: dump, 6: 1, 7: self.index}, 12: self.new}, ts, self.sequence)
        end = packet({37: {7: self.index + 1}}, ts, self.sequence)
        self.index += 2
        self.new = {}
        return first + body + end


class JavaHeap:
    """One Java dump. `add` returns an object's id, for use in `link` and in later objects."""

    ARRAY, WEAK_REFERENCE, STICKY_CLASS = 4, 9, 5

    def __init__(self, location="/data/app/~~x/com.example.app-y/base.apk"):
        self.location = location
        self.objects, self.roots, self.types, self.fields = {}, {}, {}, {}
        self.superclasses = {}
        self.values, self.contents = {}, {}  # by object; only an HPROF file has them

    def add(self, name, size=16, fields=None, elements=(), root=None, kind=1, extra=None):
        """`fields` maps full names, such as "a.B.next", to objects."""
        kind = self.ARRAY if name.endswith("[]") else kind
        type_id = self.types.setdefault((name, kind), len(self.types) + 1)
        self.objects[len(self.objects) + 1] = {
            2: type_id, 3: size, 4: [], 5: list(elements), **(extra or {})}
        added = len(self.objects)
        for field, target in (fields or {}).items():
            self.link(added, field, target)
        if root is not None:
            self.roots.setdefault(root, []).append(added)
        return added

    def extend(self, name, superclass):
        child, parent = (self.types.setdefault((each, 1), len(self.types) + 1)
                         for each in (name, superclass))
        self.superclasses[child] = parent

    def link(self, owner, field, target):
        self.objects[owner][4].append(self.fields.setdefault(field, len(self.fields) + 1))
        self.objects[owner][5].append(target or 0)

    def parts(self):
        """The dump as three messages: roots, objects, and then the names."""
        platform = ("java.", "android.", "sun.", "libcore.", "byte[", "int[")
        return [
            {7: [{1: packed(ids), 2: kind} for kind, ids in self.roots.items()]},
            {2: [{1: key, **o, 4: packed(o[4]) or None, 5: packed(o[5]) or None}
                 for key, o in self.objects.items()]},
            {9: [{1: key, 2: None if name.startswith(platform) else 1, 3: name, 7: kind,
                  5: self.superclasses.get(key)}
                 for (name, kind), key in self.types.items()],
             8: {1: 1, 2: self.location},
             4: [{1: key, 2: f"java.lang.Object {name}"} for name, key in self.fields.items()]}]

    def packets(self, pid, ts, sequence=100, parts=None):
        parts = parts or self.parts()
        return [packet({56: {1: pid, **part, 5: index + 1 < len(parts), 6: index}}, ts, sequence)
                for index, part in enumerate(parts)]

    def dump(self, pid, ts, sequence=100):
        return b"".join(self.packets(pid, ts, sequence))
