/* The facts are from LeakCanary's list. Each row says where the leak was seen, but applies on any
 * device: an app cannot set these fields, so on another version they are absent, or harmless, or
 * the same leak again. That also makes the answer depend on nothing but the dump. */
#include "heaprules/known_leaks.h"

#include <string.h>

#define INPUT_METHODS "android.view.inputmethod.InputMethodManager"

static const char *const fields[] = {
    /* Every API level. */
    "android.app.ActivityThread.mNewActivities",
    "android.app.assist.AssistStructure$ViewNodeText.mText",
    "android.permission.PermissionControllerManager.mContext",
    "android.widget.ActivityChooserModel.mActivityChoserModelPolicy",
    "com.facebook.flipper.plugins.inspector.descriptors.ApplicationDescriptor.editedDelegates",
    "leakcanary.internal.InternalLeakCanary.resumedActivity",
    /* Up to 29. */
    "android.app.Activity$1.this$0",
    "android.app.ActivityTransitionState.mExitingToView",
    "android.app.ApplicationPackageManager$HasSystemFeatureQuery.this$0",
    "android.view.ViewGroup$ViewLocationHolder.mRoot",
    "android.view.accessibility.AccessibilityNodeIdManager.mIdsToViews",
    /* Up to 30. */
    "android.view.ViewGroup.mCurrentDragChild",
    "android.view.ViewGroup.mPreSortedChildren",
    /* From 30. */
    INPUT_METHODS ".mImeInsetsConsumer",
    /* 31. */
    "android.companion.CompanionDeviceService$Stub.this$0",
    /* Up to 33. */
    INPUT_METHODS ".mCurRootView",
    INPUT_METHODS ".mNextServedView",
    INPUT_METHODS ".mServedInputConnection",
    INPUT_METHODS ".mServedView",
    "android.nfc.cardemulation.HostApduService$MsgHandler.this$0",
    /* 33. */
    "android.animation.AnimationHandler.mAnimatorRequestors",
    "android.hardware.input.InputManager.mLateInitContext",
    "android.net.ConnectivityManager$CallbackHandler.this$0",
    "android.view.View$$ExternalSyntheticLambda3.f$0", /* hides a tooltip after 15 s */
    /* Samsung, up to 31. */
    INPUT_METHODS ".mCurrentInputConnection",
    "android.app.SemAppIconSolution.mContext",
    "android.widget.TextView.mLastHoveredView",
    "com.android.internal.policy.MultiWindowDecorSupport.mWindow",
    /* LG 29, OnePlus 30, Sharp from 30, and Xiaomi and others from 30. */
    INPUT_METHODS ".mLastFocusView",
    "android.os.PerfMonitor.mLastCallback",
    "android.app.ExtendedStatusBarManager.mContext",
    "android.content.res.ResourcesImpl.mAppContext",
};

/* Binder stubs need no row. */
static const struct {
    enum root_type type;
    const char *class;
} roots[] = {
    /* 31 and 32. */
    {ROOT_JNI_GLOBAL, "android.graphics.animation.RenderNodeAnimator"},
    /* Up to 30: an idle thread's stack keeps its last Message, which is meanwhile used again. */
    {ROOT_JAVA_FRAME, "android.os.Message"},
};

bool field_is_known_leak(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i][0] == name[0] && strcmp(fields[i], name) == 0)
            return true;
    return false;
}

bool root_is_known_leak(enum root_type type, const char *class)
{
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (roots[i].type == type && strcmp(roots[i].class, class) == 0)
            return true;
    return false;
}
