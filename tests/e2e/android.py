"""Java heaps of an Android app, with the fields by which the framework knows what is alive."""
from apps import KIB, Heap
from tracegen import SECOND

ACTIVITY, SERVICE = "android.app.Activity", "android.app.Service"
THREAD = "android.app.ActivityThread"
FRAGMENT, VIEW, MODEL = ("androidx.fragment.app.Fragment", "android.view.View",
                         "androidx.lifecycle.ViewModel")
REFERENT = "java.lang.ref.Reference.referent"
JNI_GLOBAL, JAVA_FRAME, THREAD_OBJECT = 1, 3, 8
SOFT, WEAK, FINALIZER = 8, 9, 10


class AndroidHeap(Heap):
    """An app with one Activity on show. Call `finish` last."""

    def __init__(self, activity_size):
        super().__init__()
        self.activity_size = activity_size
        self.records, self.services, self.models, self.messages, self.constants = [], [], [], [], {}
        self.application = self.make("app.App", "android.app.Application")
        self.home = self.activity("app.Home", alive=True)

    def make(self, name, superclass, fields=None, size=16, **options):
        self.extend(name, superclass)
        return self.add(name, size, fields, **options)

    def constant(self, field):
        if field not in self.constants:
            self.constants[field] = self.add(field.rsplit(".", 1)[0])
            self.static(field, self.constants[field])
        return self.constants[field]

    def activity(self, name, alive=False, attached=True, launching=False):
        manager = self.add("android.app.FragmentManagerImpl")
        host = self.add("android.app.FragmentHostCallback", fields={
            "android.app.FragmentHostCallback.mFragmentManager": manager})
        self.link(manager, "android.app.FragmentManagerImpl.mHost",
                  host if alive or launching else None)
        activity = self.make(name, ACTIVITY, {
            f"{ACTIVITY}.mApplication": self.application if attached else None,
            f"{ACTIVITY}.mFragments": self.add("android.app.FragmentController", fields={
                "android.app.FragmentController.mHost": host}),
            f"{ACTIVITY}.mTitle": self.add("byte[]", self.activity_size - 64)})
        if alive:
            record = f"{THREAD}$ActivityClientRecord"
            self.records.append(self.add(record, fields={f"{record}.activity": activity}))
        return activity

    def service(self, name, alive=False, attached=True):
        service = self.make(name, SERVICE, {
            f"{SERVICE}.mApplication": self.application if attached else None})
        self.services += [service] * alive
        return service

    def view(self, context, attached=False):
        info = self.add(f"{VIEW}$AttachInfo") if attached else None
        return self.make("android.widget.TextView", VIEW,
                         {f"{VIEW}.mContext": context, f"{VIEW}.mAttachInfo": info})

    def themed(self, context):
        return self.make("android.view.ContextThemeWrapper", "android.content.ContextWrapper",
                         {"android.content.ContextWrapper.mBase": context})

    def fragment(self, name, state="INITIALIZED", added=False, was_reset=False):
        registry = "androidx.lifecycle.LifecycleRegistry"
        return self.make(name, FRAGMENT, {
            f"{FRAGMENT}.mLifecycleRegistry": self.add(registry, fields={
                f"{registry}.state": self.constant(f"androidx.lifecycle.Lifecycle$State.{state}")}),
            f"{FRAGMENT}.mFragmentManager": self.add(f"{FRAGMENT}ManagerImpl") if added else None,
            f"{FRAGMENT}.mPreviousWho": self.add("java.lang.String") if was_reset else None})

    def view_model(self, name, stored=False):
        model = self.make(name, MODEL)
        self.models += [model] * stored
        return model

    def recomposer(self, state):
        name, flow = "androidx.compose.runtime.Recomposer", "kotlinx.coroutines.flow.StateFlowImpl"
        return self.add(name, fields={f"{name}._state": self.add(flow, fields={
            f"{flow}._state": self.constant(f"{name}$State.{state}")})})

    def inner(self, outer_name, outer, number=1, superclass="java.lang.Object", **options):
        name = f"{outer_name}${number}"
        return self.make(name, superclass, {f"{name}.this$0": outer}, **options)

    def reference(self, kind, target):
        name = {SOFT: "Soft", WEAK: "Weak", FINALIZER: "Finalizer"}[kind]
        return self.add(f"java.lang.ref.{name}Reference", kind=kind, fields={REFERENT: target})

    def post(self, callback):
        """To the main thread."""
        self.messages = [self.add("android.os.Message", fields={
            "android.os.Message.callback": callback,
            "android.os.Message.next": self.messages[0] if self.messages else None})]

    def on_stack(self, target):
        self.roots.setdefault(JAVA_FRAME, []).append(target)

    def array_map(self, values):
        pairs = [each for value in values for each in (self.add("android.os.BinderProxy"), value)]
        array = self.add("java.lang.Object[]", 16 + 4 * len(pairs), elements=pairs)
        return self.add("android.util.ArrayMap", fields={"android.util.ArrayMap.mArray": array})

    def finish(self):
        store = f"{MODEL}Store"
        self.link(self.home, "app.Home.store",
                  self.add(store, fields={f"{store}.map": self.hash_map(self.models)}))
        self.static(f"{THREAD}.sCurrentActivityThread", self.add(THREAD, fields={
            f"{THREAD}.mInitialApplication": self.application,
            f"{THREAD}.mActivities": self.array_map(self.records),
            f"{THREAD}.mServices": self.array_map(self.services)}))
        queue = self.add("android.os.MessageQueue", fields={
            "android.os.MessageQueue.mMessages": self.messages[0] if self.messages else None})
        self.static("android.os.Looper.sMainLooper",
                    self.add("android.os.Looper", fields={"android.os.Looper.mQueue": queue}))
        return self


def heap_with(*shapes, size=100 * KIB):
    heap = AndroidHeap(size)
    for shape in shapes:
        if shape:
            shape(heap)
    return heap.finish()


def dumps(*shapes, pid=100, first=1, step=1):
    """A dump for each shape, which is a function that adds to the heap, or None."""
    return b"".join(heap_with(shape).dump(pid, int((first + i * step) * SECOND), pid * 1000 + i)
                    for i, shape in enumerate(shapes))
