/* What the name of a Java class or field tells about it. Each answer takes many comparisons: for a
 * walk over objects, work them out once for each class. */
#pragma once

#include "base/bytes.h"

#define FINALIZER_QUEUE "java.lang.ref.FinalizerReference.queue"

/* Who wrote a class. */
enum class_author {
    AUTHOR_PLATFORM, /* Java's and Android's own, which are on the phone; and primitive arrays */
    AUTHOR_TESTS,    /* a test runner or a testing library */
    AUTHOR_LIBRARY,  /* a well-known library that apps ship */
    AUTHOR_APP,      /* anyone else */
};

/* The name may be that of an array, of a class's statics, or of a field with its class. */
enum class_author class_author(const char *name);
/* The platform's, Kotlin's or Jetpack's. The name may be that of one of its methods. */
bool class_is_standard(const char *name);
/* Whether its objects stand for a class, and have its static fields: "java.lang.Class<a.B>". */
bool class_is_statics(const char *name);
/* For those, "a.B". Empty for any other class. */
struct bytes class_of_statics(const char *name);
/* A class loader, or what holds its classes for it. The name may be that of one of its fields. */
bool class_is_loader(const char *name);
/* It only passes a reference on, as AtomicReference and Kotlin's `lazy` do. */
bool class_is_wrapper(const char *name);
/* An array of references, or a class that a standard collection is built from. */
bool class_is_container(const char *name);
/* A container, a class loader or a thread. The name may be that of one of its fields. */
bool class_is_runtime(const char *name);
/* An anonymous class or a lambda, whose name no developer wrote. */
bool class_is_anonymous(const char *name);
/* A link of a list or a tree that the app wrote itself. */
bool class_is_link(const char *name);
/* The runtime's record of an object to finalize or clean. It comes and goes with that object. */
bool class_is_bookkeeping(const char *name);

/* These take a name with its declaring class. */

/* "a.B" of "a.B.next". */
struct bytes field_class(const char *name);
/* How an inner class or a lambda holds the instance that made it. */
bool field_is_outer(const char *name);
/* How the runtime holds an object that is garbage, until its finalizer has run. */
bool field_awaits_finalizer(const char *name);
bool field_is_key(const char *name);
