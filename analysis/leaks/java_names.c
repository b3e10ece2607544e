#include "analysis/leaks/java_names.h"

#include "base/mem.h"
#include "base/text.h"

static bool is_primitive_array(const char *name)
{
    static const char *const arrays[] = {"byte[]", "char[]",  "short[]",  "int[]",
                                         "long[]", "float[]", "double[]", "boolean[]"};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        if (strcmp(name, arrays[i]) == 0)
            return true;
    return false;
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
    static const char *const starts[] = {"java.lang.ClassLoader", "java.lang.BootClassLoader",
                                         "java.lang.Thread", "dalvik.system.",
                                         "jdk.internal.loader."};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(name, starts[i]))
            return true;
    return class_is_container(name);
}

bool class_is_anonymous(const char *name)
{
    const char *last = strrchr(name, '$');
    if (!last || text_ends_with(name, "[]") || text_starts_with(name, "java.lang.Class<"))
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
