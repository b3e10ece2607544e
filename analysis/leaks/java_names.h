/* What the name of a Java class or field tells about its part in a leak. */
#pragma once

#include <stdbool.h>

#define FINALIZER_QUEUE "java.lang.ref.FinalizerReference.queue"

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

/* How an inner class or a lambda holds the instance that made it. */
bool field_is_outer(const char *name);
/* How the runtime holds an object that is garbage, until its finalizer has run. */
bool field_awaits_finalizer(const char *name);
bool field_is_key(const char *name);
