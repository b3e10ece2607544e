#include "heaprules/names.h"

#include "base/mem.h"
#include "base/text.h"

#define STATICS "java.lang.Class<"

#define STARTS_WITH_ANY(name, starts) starts_with_any(name, starts, COUNT_OF(starts))

static bool starts_with_any(const char *name, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (starts[i][0] == name[0] && text_starts_with(name, starts[i]))
            return true;
    return false;
}

static bool is_primitive_array(const char *name)
{
    static const char *const arrays[] = {"byte[]", "char[]",  "short[]",  "int[]",
                                         "long[]", "float[]", "double[]", "boolean[]"};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        if (strcmp(name, arrays[i]) == 0)
            return true;
    return false;
}

static const char *const platform[] = {"java.",
                                       "javax.",
                                       "jdk.",
                                       "sun.",
                                       "com.sun.",
                                       "android.",
                                       "dalvik.",
                                       "libcore.",
                                       "com.android.internal.",
                                       "com.android.org.",
                                       "com.android.okhttp.",
                                       "com.android.icu.",
                                       "com.android.i18n.",
                                       "org.apache.harmony.",
                                       "org.json.",
                                       "org.ccil.cowan.tagsoup.",
                                       "org.kxml2.",
                                       "org.apache.http.",
                                       "org.w3c.",
                                       "org.xml.",
                                       "org.xmlpull."};

/* Libraries that come with the language or with Jetpack. */
static const char *const standard_libraries[] = {"androidx.", "kotlin.", "kotlinx.", "j$."};

bool class_is_standard(const char *name)
{
    return STARTS_WITH_ANY(name, platform) || STARTS_WITH_ANY(name, standard_libraries);
}

enum class_author class_author(const char *name)
{
    static const char *const tests[] = {
        "androidx.test.", "android.support.test.", "android.test.", "org.junit.",
        "junit.",         "org.mockito.",          "io.mockk.",     "androidx.compose.ui.test."};
    static const char *const libraries[] = {"android.support.",
                                            "android.arch.",
                                            "okhttp3.",
                                            "okio.",
                                            "retrofit2.",
                                            "com.squareup.",
                                            "dagger.",
                                            "io.reactivex.",
                                            "com.google.common.",
                                            "com.google.gson.",
                                            "com.google.protobuf.",
                                            "com.google.firebase.",
                                            "com.google.android.gms.",
                                            "com.google.android.material.",
                                            "com.google.android.exoplayer2.",
                                            "com.bumptech.glide.",
                                            "coil.",
                                            "coil3.",
                                            "com.airbnb.lottie.",
                                            "com.facebook.react.",
                                            "io.flutter.",
                                            "io.ktor.",
                                            "org.koin.",
                                            "leakcanary.",
                                            "shark."};
    static const char *const arrays[] = {"boolean[", "byte[", "char[",  "short[",
                                         "int[",     "long[", "float[", "double["};
    name += class_is_statics(name) ? strlen(STATICS) : 0;
    if (STARTS_WITH_ANY(name, tests))
        return AUTHOR_TESTS;
    if (STARTS_WITH_ANY(name, standard_libraries) || STARTS_WITH_ANY(name, libraries))
        return AUTHOR_LIBRARY;
    return !*name || STARTS_WITH_ANY(name, platform) || STARTS_WITH_ANY(name, arrays)
               ? AUTHOR_PLATFORM
               : AUTHOR_APP;
}

bool class_is_statics(const char *name)
{
    return text_starts_with(name, STATICS);
}

struct bytes class_of_statics(const char *name)
{
    if (!class_is_statics(name) || !text_ends_with(name, ">"))
        return bytes_of_text("");
    return bytes_after(bytes_of(name, strlen(name) - 1), strlen(STATICS));
}

bool class_is_loader(const char *name)
{
    static const char *const starts[] = {"java.lang.ClassLoader", "java.lang.BootClassLoader",
                                         "dalvik.system.", "jdk.internal.loader."};
    return STARTS_WITH_ANY(name, starts);
}

bool class_is_wrapper(const char *name)
{
    static const char *const starts[] = {"java.util.concurrent.atomic.AtomicReference",
                                         "java.util.Optional",
                                         "java.lang.ref.SoftReference",
                                         "android.util.Pair",
                                         "androidx.core.util.Pair",
                                         "kotlin.Pair",
                                         "kotlin.Triple",
                                         "kotlin.SynchronizedLazyImpl",
                                         "kotlin.SafePublicationLazyImpl",
                                         "kotlin.UnsafeLazyImpl",
                                         "kotlin.jvm.internal.Ref$ObjectRef",
                                         "dagger.internal.DoubleCheck"};
    return STARTS_WITH_ANY(name, starts);
}

bool class_is_container(const char *name)
{
    static const char *const packages[] = {"java.util.",
                                           "j$.util.",
                                           "android.util.",
                                           "androidx.collection.",
                                           "kotlin.collections.",
                                           "com.google.common.collect.",
                                           "androidx.arch.core.internal.",
                                           "kotlinx.collections."};
    static const char *const kinds[] = {"Map",       "List",       "Set",     "Queue",
                                        "Deque",     "Array",      "Vector",  "Stack",
                                        "Hashtable", "Collection", "LruCache"};
    if (text_ends_with(name, "[]"))
        return !is_primitive_array(name);
    if (text_starts_with(name, "java.lang.ThreadLocal$ThreadLocalMap"))
        return true;
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (text_starts_with(name, packages[i]))
            for (size_t j = 0; j < COUNT_OF(kinds); j++)
                if (strstr(name, kinds[j]))
                    return true;
    return false;
}

bool class_is_runtime(const char *name)
{
    return class_is_loader(name) || text_starts_with(name, "java.lang.Thread") ||
           class_is_container(name);
}

bool class_is_anonymous(const char *name)
{
    const char *last = strrchr(name, '$');
    if (!last || text_ends_with(name, "[]") || class_is_statics(name))
        return false;
    return strstr(name, "$$Lambda") || strstr(name, "$$ExternalSyntheticLambda") ||
           (last[1] && last[1 + strspn(last + 1, "0123456789")] == '\0');
}

bool class_is_link(const char *name)
{
    return text_ends_with(name, "Node") || text_ends_with(name, "$Entry") ||
           text_ends_with(name, "$Link");
}

bool class_is_bookkeeping(const char *name)
{
    static const char *const classes[] = {"sun.misc.Cleaner", "java.lang.ref.FinalizerReference",
                                          "java.lang.ref.Finalizer", "jdk.internal.ref.Cleaner",
                                          "jdk.internal.ref.CleanerImpl$PhantomCleanableRef"};
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (strcmp(name, classes[i]) == 0)
            return true;
    return false;
}

struct bytes field_class(const char *name)
{
    const char *dot = strrchr(name, '.');
    return bytes_of(name, dot ? (size_t)(dot - name) : 0);
}

bool field_is_outer(const char *name)
{
    return strstr(name, ".this$") != NULL;
}

bool field_awaits_finalizer(const char *name)
{
    return strcmp(name, "java.lang.ref.FinalizerReference.zombie") == 0;
}

bool field_is_key(const char *name)
{
    return text_ends_with(name, ".key");
}
