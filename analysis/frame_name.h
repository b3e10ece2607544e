/* What can be told about code from its name and its library's path alone. */
#pragma once

#include "base/buf.h"

enum origin {
    ORIGIN_SYSTEM,   /* the platform, language runtimes and standard libraries */
    ORIGIN_APP,      /* the app, and what it ships */
    ORIGIN_PROFILER, /* heapprofd's own code, at the end of each stack */
};

/* Appends "std::vector::push_back" for "void std::vector<int>::push_back(int const&)". Names that
 * are not C++ stay as they are. */
void function_add_short_name(struct buf *out, const char *name);
/* These take a short name. A package is a part of the name, and may be empty. */
struct bytes function_package(const char *short_name);
enum origin function_origin(const char *short_name, const char *path);
bool function_is_allocator(const char *short_name);

/* Arrays, "java.lang.Class<X>" and "[native] X" go with the class that they are about. */
struct bytes class_package(const char *name);
enum origin class_origin(const char *name);

/* "libfoo.so" for "/data/app/x/base.apk!libfoo.so". */
const char *function_library(const char *path);
