"""Ways to keep an Android object. A leak returns its class and its holders."""
from android import (FINALIZER, JNI_GLOBAL, SOFT, THREAD, THREAD_OBJECT, WEAK)

LEAKS, HARMLESS, NOT_THE_APPS, PASSING = [], [], [], []


def among(shapes):
    return lambda shape: shapes.append(shape) or shape


@among(LEAKS)
def static_field(heap):
    heap.static("app.Tracker.screen", heap.activity("app.Detail"))
    return "app.Detail", {"app.Tracker.screen"}


@among(LEAKS)
def listener(heap):
    listeners = heap.array_list([heap.inner("app.Chat", heap.activity("app.Chat"))])
    heap.static("app.Bus.instance", heap.add("app.Bus", fields={"app.Bus.listeners": listeners}))
    return "app.Chat", {"app.Bus.listeners"}


@among(LEAKS)
def two_holders(heap):
    activity = heap.activity("app.Photo")
    heap.static("app.Viewer.last", activity)
    heap.static("app.Loader.pending", heap.hash_map([heap.inner("app.Photo", activity)]))
    return "app.Photo", {"app.Viewer.last", "app.Loader.pending"}


@among(LEAKS)
def view_of_a_dead_activity(heap):
    heap.static("app.Toasts.view", heap.view(heap.themed(heap.activity("app.Login"))))
    return "app.Login", {"app.Toasts.view"}


@among(LEAKS)
def dead_inside_dead(heap):
    activity = heap.activity("app.Pager")
    heap.link(activity, "app.Pager.page", heap.fragment("app.Page", "DESTROYED"))
    heap.link(activity, "app.Pager.title", heap.view(activity))
    heap.static("app.Nav.pager", activity)
    return "app.Pager", {"app.Nav.pager"}


@among(LEAKS)
def running_thread(heap):
    heap.make("app.Worker", "java.lang.Thread", {"app.Worker.owner": heap.service("app.Sync")},
              root=THREAD_OBJECT)
    return "app.Sync", {"app.Worker.owner"}


@among(LEAKS)
def fragment_of_a_live_activity(heap):
    heap.link(heap.home, "app.Home.tab", heap.fragment("app.Tab", was_reset=True))
    return "app.Tab", {"app.Home.tab"}


@among(LEAKS)
def cleared_view_model(heap):
    heap.static("app.Repo.observer", heap.view_model("app.CartModel"))
    return "app.CartModel", {"app.Repo.observer"}


@among(LEAKS)
def shut_down_recomposer(heap):
    heap.static("app.Compose.recomposer", heap.recomposer("ShutDown"))
    return "androidx.compose.runtime.Recomposer", {"app.Compose.recomposer"}


@among(LEAKS)
def app_beside_a_known_leak(heap):
    activity = heap.activity("app.Search")
    heap.static(f"{THREAD}.mNewActivities", activity)
    heap.static("app.History.recent", heap.linked_list([activity]))
    return "app.Search", {"app.History.recent"}


@among(HARMLESS)
def back_stack(heap):
    heap.static("app.Stack.below", heap.activity("app.Inbox", alive=True))


@among(HARMLESS)
def not_yet_attached(heap):
    heap.static("app.Factory.activity", heap.activity("app.Fresh", attached=False))
    heap.static("app.Factory.service", heap.service("app.FreshService", attached=False))


@among(HARMLESS)
def being_launched(heap):
    heap.static("app.Launcher.next", heap.activity("app.Next", launching=True))


@among(HARMLESS)
def running_service(heap):
    heap.static("app.Player.service", heap.service("app.Music", alive=True))


@among(HARMLESS)
def garbage(heap):
    heap.activity("app.Gone")


@among(HARMLESS)
def loosely_held(heap):
    for kind in SOFT, WEAK, FINALIZER:
        heap.static(f"app.Cache.loose{kind}", heap.reference(kind, heap.activity("app.Loose")))


@among(HARMLESS)
def detached_view(heap):
    heap.static("app.Pool.row", heap.view(heap.themed(heap.home)))
    heap.static("app.Pool.overlay", heap.view(heap.application))


@among(HARMLESS)
def fragments_in_use(heap):
    heap.link(heap.home, "app.Home.shown", heap.fragment("app.Shown", "RESUMED", added=True))
    heap.link(heap.home, "app.Home.again", heap.fragment("app.Again", added=True, was_reset=True))
    heap.link(heap.home, "app.Home.prepared", heap.fragment("app.Prepared"))


@among(HARMLESS)
def view_models_in_use(heap):
    heap.static("app.Repo.model", heap.view_model("app.HomeModel", stored=True))
    heap.link(heap.home, "app.Home.rows", heap.array_list([heap.view_model("app.RowModel")]))


@among(HARMLESS)
def idle_recomposer(heap):
    heap.static("app.Compose.current", heap.recomposer("Idle"))


@among(NOT_THE_APPS)
def test_rule(heap):
    heap.static("androidx.test.rule.ActivityTestRule.activity", heap.activity("app.Tested"))
    test = heap.add("app.HomeTest", fields={"app.HomeTest.activity": heap.activity("app.Tested2")})
    heap.static("org.junit.runners.ParentRunner.test", test)


@among(NOT_THE_APPS)
def known_leak(heap):
    manager = "android.view.inputmethod.InputMethodManager"
    view = heap.view(heap.activity("app.Typed"))
    heap.static(f"{manager}.sInstance",
                heap.add(manager, fields={f"{manager}.mNextServedView": view}))


@among(NOT_THE_APPS)
def binder_stub(heap):
    heap.inner("app.Bound", heap.service("app.Bound"), 1, "android.os.Binder", root=JNI_GLOBAL)


@among(PASSING)
def message(heap):
    heap.post(heap.inner("app.Closing", heap.activity("app.Closing")))


@among(PASSING)
def local_variable(heap):
    heap.on_stack(heap.activity("app.Destroying"))
