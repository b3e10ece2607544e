"""Recordings of imaginary apps, from how much each part of them holds at each dump."""
from tracegen import SECOND, Heapprofd, JavaHeap, clocks, process

KIB, MIB = 1024, 1024 * 1024
APP = "com.example.app"


def start(pid=100, name=APP):
    return clocks() + process(pid, name)


def ramp(step, count=11, first=0, last=None):
    """Grows by `step` at each dump from `first` to `last`."""
    last = count if last is None else last
    return [step * (max(first, min(i, last)) - first) for i in range(count)]


def native(courses, pid=100, times=None, churn=None, sequence=2, **options):
    """`courses` maps each stack to its live bytes at each dump; `churn` to what else it allocates
    and frees between two dumps."""
    writer = Heapprofd(sequence)
    totals = {stack: (0, 0) for stack in courses}
    out = []
    for i, sizes in enumerate(zip(*courses.values())):
        for stack, size in zip(courses, sizes):
            allocated, freed = totals[stack]
            allocated += max(0, size - (allocated - freed)) + (churn or {}).get(stack, 0)
            totals[stack] = (allocated, allocated - size)
        ts = int((times[i] if times else i + 1) * SECOND)
        out.append(writer.dump(pid, ts, totals, **{"header": {3: 1}, **options}))
    return b"".join(out)


class Heap(JavaHeap):
    """A Java heap with the standard collections, laid out as they really are."""

    def static(self, field, target):
        owner = field.rsplit(".", 1)[0]
        return self.add(f"java.lang.Class<{owner}>", fields={field: target}, root=self.STICKY_CLASS)

    def thing(self, name, size=10 * KIB):
        return self.add(name, fields={f"{name}.data": self.add("byte[]", size)})

    def bitmap(self, pixels):
        """An object of 16 bytes, with native bytes registered to it."""
        bitmap = self.add("android.graphics.Bitmap")
        registry = self.add("libcore.util.NativeAllocationRegistry", extra={8: pixels})
        thunk = "libcore.util.NativeAllocationRegistry$CleanerThunk"
        self.add("sun.misc.Cleaner", kind=11, fields={
            "java.lang.ref.Reference.referent": bitmap,
            "sun.misc.Cleaner.thunk": self.add(thunk, fields={f"{thunk}.this$0": registry})})
        return bitmap

    def array_list(self, items):
        array = self.add("java.lang.Object[]", 16 + 4 * len(items), elements=items)
        return self.add("java.util.ArrayList", fields={"java.util.ArrayList.elementData": array})

    def chain(self, name, field, items):
        """Nodes that are linked both ways. Returns the first and the last."""
        nodes = [self.add(name, fields={f"{name}.{field}": item}) for item in items]
        for a, b in zip(nodes, nodes[1:]):
            self.link(a, f"{name}.next", b)
            self.link(b, f"{name}.prev", a)
        return (nodes[0], nodes[-1]) if nodes else (None, None)

    def linked_list(self, items):
        first, last = self.chain("java.util.LinkedList$Node", "item", items)
        return self.add("java.util.LinkedList", fields={
            "java.util.LinkedList.first": first, "java.util.LinkedList.last": last})

    def hash_map(self, values):
        """Every bucket has two entries."""
        node, buckets = "java.util.HashMap$Node", []
        for i, value in enumerate(values):
            buckets.append(self.add(node, 32, {
                f"{node}.key": self.add("java.lang.String", 24), f"{node}.value": value,
                f"{node}.next": buckets.pop() if i % 2 else None}))
        table = self.add(f"{node}[]", 16 + 4 * len(buckets), elements=buckets)
        return self.add("java.util.HashMap", fields={"java.util.HashMap.table": table})


def busy(courses, churn=None, **options):
    """As `native`, in an app that also keeps allocating and freeing something else."""
    work, count = ("main", "work"), len(next(iter(courses.values())))
    return native({**courses, work: [0] * count}, churn={work: 4 * MIB, **(churn or {})}, **options)


def java(fill, count=6, pid=100):
    """Calls `fill(heap, n)` to make dump n, counting from 1."""
    out = []
    for n in range(1, count + 1):
        heap = Heap()
        fill(heap, n)
        out.append(heap.dump(pid, n * SECOND, sequence=pid * 1000 + n))
    return b"".join(out)
