"""Writes a JavaHeap as an HPROF file, in the dialect of each runtime.

`heap.values[object]` maps full field names to (type, value). `heap.contents[object]` is the text of
a String, or the bytes of a primitive array, which otherwise is filled to its size.
"""
import struct

DIALECTS = "art", "converted", "dalvik", "stripped", "hotspot"
TYPES = {"object": (2, None), "boolean": (4, "?"), "char": (5, "H"), "float": (6, "f"),
         "double": (7, "d"), "byte": (8, "b"), "short": (9, "h"), "int": (10, "i"),
         "long": (11, "q")}
STATICS, OBJECT, STRING = "java.lang.Class<", "java.lang.Object", "java.lang.String"
REFERENCES = {8: "Soft", 9: "Weak", 10: "Finalizer", 11: "Phantom"}
ROOT_TAGS = {1: 0x01, 3: 0x03, 5: 0x05, 8: 0x08, 13: 0x8D}
NATIVE_SIZE = "libcore.util.NativeAllocationRegistry.size"


class Writer:
    def __init__(self, heap, dialect):
        self.heap, self.dialect = heap, dialect
        self.is_art = dialect in ("art", "converted", "stripped")
        self.id_format = "Q" if dialect == "hotspot" else "I"
        self.names = {number: name for (name, _), number in heap.types.items()}
        self.field_names = {number: name for name, number in heap.fields.items()}
        self.texts, self.class_ids, self.sizes = {}, {}, {}
        self.declared, self.statics, self.supers = {OBJECT: {}}, {}, {OBJECT: None}
        self.ids = {key: 0x10000 + 64 * key for key in heap.objects}
        self.survey()

    def id(self, value):
        return struct.pack(">" + self.id_format, value or 0)

    def text(self, text):
        return self.id(self.texts.setdefault(text, len(self.texts) + 1))

    def class_id(self, name):
        self.supers.setdefault(name, OBJECT)
        return self.class_ids.setdefault(name, 0x40000000 + 64 * len(self.class_ids))

    def fields_of(self, key):
        found = self.heap.objects[key]
        links = {self.field_names[field]: ("object", target)
                 for field, target in zip(found[4], found[5])}
        native = {NATIVE_SIZE: ("long", found[8])} if 8 in found else {}
        return {**links, **native, **self.heap.values.get(key, {})}

    def survey(self):
        for child, parent in self.heap.superclasses.items():
            self.supers[self.names[child]] = self.names[parent]
        for (name, kind) in self.heap.types:
            if kind in REFERENCES:
                base = f"java.lang.ref.{REFERENCES[kind]}Reference"
                self.supers.update({name: base, base: "java.lang.ref.Reference"})
        if self.is_art:
            self.declared[OBJECT] = {"shadow$_klass_": "object", "shadow$_monitor_": "int"}
        if self.dialect == "dalvik":
            self.class_id("dalvik.system.NativeStart")
        self.declared[STRING] = {"count": "int", "value": "object"}
        for key, found in self.heap.objects.items():
            name = self.names[found[2]]
            if name.startswith(STATICS):
                name = name[len(STATICS):-1]
                self.statics.setdefault(name, {}).update(self.fields_of(key))
                self.ids[key] = self.class_id(name)
                continue
            self.sizes[name] = 16 if name == STRING else found[3]
            for field, (kind, _) in self.fields_of(key).items():
                owner, field = field.rsplit(".", 1)
                self.declared.setdefault(owner, {})[field] = kind
        for name in [*self.sizes, *self.supers, *filter(None, self.supers.values()), "byte[]",
                     "char[]", "java.lang.Class"]:
            self.class_id(name)

    def value(self, kind, value):
        if kind == "object":
            return self.id(self.ids.get(value, value))
        return struct.pack(">" + TYPES[kind][1], value or 0)

    def class_dump(self, name):
        statics = [self.text(field.rsplit(".", 1)[1]) + bytes([TYPES[kind][0]])
                   + self.value(kind, value)
                   for field, (kind, value) in self.statics.get(name, {}).items()]
        fields = [self.text(field) + bytes([TYPES[kind][0]])
                  for field, kind in self.declared.get(name, {}).items()]
        parent = self.supers[name] and self.class_id(self.supers[name])
        return (b"\x20" + self.id(self.class_id(name)) + bytes(4) + self.id(parent)
                + self.id(0) * 5 + struct.pack(">IHH", self.sizes.get(name, 0), 0, len(statics))
                + b"".join(statics) + struct.pack(">H", len(fields)) + b"".join(fields))

    def primitive_array(self, identity, kind, data):
        width = struct.calcsize(TYPES[kind][1])
        if self.dialect == "stripped":
            data = bytes(len(data))
        return (b"\x23" + self.id(identity) + bytes(4)
                + struct.pack(">IB", len(data) // width, TYPES[kind][0]) + data)

    def instance(self, key, name):
        fields, after = self.fields_of(key), b""
        if name == STRING:
            text = self.heap.contents.get(key, "")
            compressed = self.dialect != "dalvik" and text.isascii()
            data = text.encode("ascii" if compressed else "utf-16-be")
            array = self.ids[key] + (16 if self.is_art else 32)
            fields = {f"{STRING}.count": ("int", len(data) // (2 - compressed)),
                      f"{STRING}.value": ("object", array)}
            after = self.primitive_array(array, "byte" if compressed else "char", data)
        fields[f"{OBJECT}.shadow$_klass_"] = "object", self.class_id(name)
        data, owner = b"", name
        while owner:
            for field, kind in self.declared.get(owner, {}).items():
                data += self.value(kind, fields.get(f"{owner}.{field}", (kind, 0))[1])
            owner = self.supers[owner]
        return (b"\x21" + self.id(self.ids[key]) + bytes(4) + self.id(self.class_id(name))
                + struct.pack(">I", len(data)) + data + after)

    def object(self, key):
        found = self.heap.objects[key]
        name = self.names[found[2]]
        if name.startswith(STATICS):
            return b""
        if not name.endswith("[]"):
            return self.instance(key, name)
        if name[:-2] in TYPES:
            filler = (struct.pack(">I", key) * found[3])[:found[3] - 12]
            return self.primitive_array(self.ids[key], name[:-2],
                                        self.heap.contents.get(key, filler))
        return (b"\x22" + self.id(self.ids[key]) + struct.pack(">II", 0, len(found[5]))
                + self.id(self.class_id(name))
                + b"".join(self.value("object", each) for each in found[5]))

    def root(self, kind, key):
        rest = {1: self.id(0), 3: struct.pack(">Ii", 1, -1), 8: struct.pack(">Ii", 1, -1)}
        return bytes([ROOT_TAGS[kind]]) + self.id(self.ids[key]) + rest.get(kind, b"")

    def class_name(self, name):
        if self.dialect != "hotspot":
            return name
        element = name.replace("[]", "").replace(".", "/")
        letters = {"byte": "B", "char": "C", "int": "I", "long": "J", "float": "F"}
        rank = name.count("[]")
        return "[" * rank + letters.get(element, f"L{element};") if rank else element

    def write(self, time_ms):
        def record(tag, body):
            return struct.pack(">BII", tag, 0, len(body)) + body

        has_heaps = self.dialect not in ("converted", "hotspot")
        info = b"\xfe" + struct.pack(">I", ord("A")) + self.text("app") if has_heaps else b""
        items = [self.root(kind, key) for kind, keys in self.heap.roots.items() for key in keys]
        items += [self.object(key) for key in self.heap.objects]  # before their classes, as in ART
        items += [self.class_dump(name) for name in list(self.class_ids)]
        segments = [record(0x1C, info + b"".join(items[i:i + 128]))
                    for i in range(0, len(items), 128)]
        classes = [record(2, struct.pack(">I", serial) + self.id(identity) + bytes(4)
                          + self.text(self.class_name(name)))
                   for serial, (name, identity) in enumerate(self.class_ids.items(), 1)]
        texts = [record(1, self.id(number) + text.encode()) for text, number in self.texts.items()]
        header = (b"JAVA PROFILE 1.0.%d\0" % (3 if has_heaps else 2)
                  + struct.pack(">IQ", len(self.id(0)), time_ms))
        return b"".join([header, *texts, *classes, record(5, bytes(12)), *segments,
                         record(0x2C, b"")])


def write(heap, dialect="art", time_ms=1_700_000_000_000):
    return Writer(heap, dialect).write(time_ms)


def string(heap, text):
    added = heap.add(STRING, 16 + -(-len(text) // 8) * 8, kind=3)
    heap.contents[added] = text
    return added
