#include "heaprules/lifecycle_rules.h"

#include "base/mem.h"

#define ACTIVITY "android.app.Activity"
#define SERVICE "android.app.Service"
#define ACTIVITY_THREAD "android.app.ActivityThread"
#define FRAGMENT "androidx.fragment.app.Fragment"
#define SUPPORT_FRAGMENT "android.support.v4.app.Fragment"
#define FRAMEWORK_FRAGMENT "android.app.Fragment"
#define REGISTRY "androidx.lifecycle.LifecycleRegistry"
#define VIEW_MODEL "androidx.lifecycle.ViewModel"
#define VIEW_MODEL_STORE "androidx.lifecycle.ViewModelStore"
#define VIEW_MODEL_IMPL "androidx.lifecycle.viewmodel.internal.ViewModelImpl"
#define RECOMPOSER "androidx.compose.runtime.Recomposer"
#define STATE_FLOW "kotlinx.coroutines.flow.StateFlowImpl"
#define VIEW "android.view.View"
#define VIEW_ROOT "android.view.ViewRootImpl"
#define WINDOW "android.view.Window"

#define ALIVE LIVENESS_ALIVE
#define DEAD LIVENESS_DEAD
#define UNKNOWN LIVENESS_UNKNOWN

#define DESTROYED "It has been destroyed"
#define CLEARED "It has been cleared"
#define SHUT_DOWN "It has been shut down"

const char *const liveness_names[LIVENESS_KINDS] = {"unknown", "alive", "dead"};

/* clang-format off */
const struct lifecycle_rule lifecycle_rules[] = {
    {ACTIVITY, ALIVE, {{TEST_IS_LISTED}}},
    {ACTIVITY, DEAD, {{TEST_IS_TRUE, {ACTIVITY ".mDestroyed"}}}, DESTROYED},
    {ACTIVITY, UNKNOWN, {{TEST_IS_FALSE, {ACTIVITY ".mDestroyed"}}}},
    /* One that is being launched is not listed yet. attach() gives it its Application, and its
     * FragmentManager a host, which performDestroy() takes away. */
    {ACTIVITY, UNKNOWN, {{TEST_IS_NULL, {ACTIVITY ".mApplication"}}}},
    {ACTIVITY, UNKNOWN, {{TEST_IS_SET, {ACTIVITY ".mFragments",
                                        "android.app.FragmentController.mHost",
                                        "android.app.FragmentHostCallback.mFragmentManager",
                                        "android.app.FragmentManagerImpl.mHost"}}}},
    {ACTIVITY, DEAD, {{TEST_IS_UNLISTED}}, DESTROYED},

    {SERVICE, ALIVE, {{TEST_IS_LISTED}}},
    {SERVICE, UNKNOWN, {{TEST_IS_NULL, {SERVICE ".mApplication"}}}},
    {SERVICE, DEAD, {{TEST_IS_UNLISTED}}, DESTROYED},

    /* From version 1.1 a destroyed Fragment is reset, and looks like one that was never added.
     * Only mCalled tells them apart, and in later versions mPreviousWho, which the reset sets. */
    {FRAGMENT, DEAD, {{TEST_IS_CONSTANT, {FRAGMENT ".mLifecycleRegistry",
                                          REGISTRY ".state|" REGISTRY ".mState"},
                       "androidx.lifecycle.Lifecycle$State.DESTROYED"}}, DESTROYED},
    {FRAGMENT, ALIVE, {{TEST_IS_SET, {FRAGMENT ".mFragmentManager"}}}},
    {FRAGMENT, DEAD, {{TEST_IS_NULL, {FRAGMENT ".mFragmentManager"}},
                      {TEST_IS_SET, {FRAGMENT ".mPreviousWho"}}}, DESTROYED},
    {FRAGMENT, DEAD, {{TEST_IS_NULL, {FRAGMENT ".mFragmentManager"}},
                      {TEST_IS_TRUE, {FRAGMENT ".mCalled"}}}, DESTROYED},
    {SUPPORT_FRAGMENT, ALIVE, {{TEST_IS_SET, {SUPPORT_FRAGMENT ".mFragmentManager"}}}},
    {SUPPORT_FRAGMENT, DEAD, {{TEST_IS_TRUE, {SUPPORT_FRAGMENT ".mCalled"}}}, DESTROYED},
    {FRAMEWORK_FRAGMENT, ALIVE, {{TEST_IS_SET, {FRAMEWORK_FRAGMENT ".mFragmentManager"}}}},
    {FRAMEWORK_FRAGMENT, DEAD, {{TEST_IS_TRUE, {FRAMEWORK_FRAGMENT ".mCalled"}}}, DESTROYED},

    {VIEW_MODEL, ALIVE, {{TEST_IS_LISTED}}},
    {VIEW_MODEL, DEAD, {{TEST_IS_TRUE, {VIEW_MODEL ".mCleared"}}}, CLEARED},
    {VIEW_MODEL, DEAD, {{TEST_IS_TRUE, {VIEW_MODEL ".impl", VIEW_MODEL_IMPL ".isCleared"}}}, CLEARED},
    {VIEW_MODEL, UNKNOWN, {{TEST_IS_FALSE, {VIEW_MODEL ".mCleared"}}}},
    {VIEW_MODEL, UNKNOWN, {{TEST_IS_FALSE, {VIEW_MODEL ".impl", VIEW_MODEL_IMPL ".isCleared"}}}},
    /* Libraries keep theirs in other places, and a screen may make its own, as for a list's rows. */
    {VIEW_MODEL, UNKNOWN, {{TEST_IS_NOT_THE_APPS}}},
    {VIEW_MODEL, UNKNOWN, {{TEST_HAS_LIVE_OWNER}}},
    {VIEW_MODEL, DEAD, {{TEST_IS_UNLISTED}}, "No ViewModelStore has it any more"},

    {RECOMPOSER, DEAD, {{TEST_IS_CONSTANT, {RECOMPOSER "._state",
                                            STATE_FLOW "._state|" STATE_FLOW "._state$volatile"},
                         RECOMPOSER "$State.ShutDown"}}, SHUT_DOWN},
    {RECOMPOSER, DEAD, {{TEST_IS_CONSTANT, {RECOMPOSER "._state",
                                            STATE_FLOW "._state|" STATE_FLOW "._state$volatile"},
                         RECOMPOSER "$State.ShuttingDown"}}, SHUT_DOWN},

    /* A View that is merely detached may be shown again, as a dismissed dialog's is. */
    {VIEW, DEAD, {{TEST_CONTEXT_IS_DEAD}}},
    {VIEW, ALIVE, {{TEST_IS_SET, {VIEW ".mAttachInfo"}}}},
    {VIEW_ROOT, DEAD, {{TEST_CONTEXT_IS_DEAD}}},
    {VIEW_ROOT, DEAD, {{TEST_IS_NULL, {VIEW_ROOT ".mView"}}}, "Its window has been removed"},
    {VIEW_ROOT, ALIVE},
    {WINDOW, DEAD, {{TEST_CONTEXT_IS_DEAD}}},
    {WINDOW, DEAD, {{TEST_IS_TRUE, {WINDOW ".mDestroyed"}}}, DESTROYED},
    {"android.app.Dialog", DEAD, {{TEST_CONTEXT_IS_DEAD}}},
    {"android.content.ContextWrapper", DEAD, {{TEST_CONTEXT_IS_DEAD}}},
    {"android.app.ContextImpl", DEAD, {{TEST_CONTEXT_IS_DEAD}}},

    {"android.app.Application", ALIVE},
    {ACTIVITY_THREAD, ALIVE},
    {"android.view.inputmethod.InputMethodManager", ALIVE},
};
/* clang-format on */

const size_t lifecycle_rule_count = COUNT_OF(lifecycle_rules);

const struct lifecycle_list lifecycle_lists[LIFECYCLE_LISTS] = {
    {ACTIVITY, ACTIVITY_THREAD, ACTIVITY_THREAD ".mActivities",
     ACTIVITY_THREAD "$ActivityClientRecord.activity"},
    {SERVICE, ACTIVITY_THREAD, ACTIVITY_THREAD ".mServices"},
    {VIEW_MODEL, VIEW_MODEL_STORE, VIEW_MODEL_STORE ".mMap|" VIEW_MODEL_STORE ".map"},
};

/* A DecorView's context is made from the Application's, so it goes by its window. */
const char lifecycle_context_fields[] =
    "com.android.internal.policy.DecorView.mWindow|" VIEW ".mContext|"
    "com.android.internal.policy.DecorContext.mPhoneWindow|android.content.ContextWrapper.mBase|"
    "android.app.ContextImpl.mOuterContext|" WINDOW ".mContext|" VIEW_ROOT ".mContext|"
    "android.app.Dialog.mContext";
