/* A measured Java heap from a line for each object:
 *
 *     heap_build(&heap, "*1 app.Bus 16 app.Bus.listeners=2\n"
 *                       " 2 java.lang.Object[] 24 3 0\n"
 *                       " 3 app.Screen:android.app.Activity 100");
 *
 * A line has an id, with * for a root; a class, with any superclasses; a size; and references, each
 * a target with or without a field. 0 is null. java.lang.ref.WeakReference and SoftReference have
 * their kinds. Number the objects from 1 with no gaps: each one's index is then its id less 1. */
#pragma once

#include "base/intern.h"
#include "heapgraph/graph.h"

struct test_heap {
    struct heapgraph graph;
    struct intern texts;
};

void heap_build(struct test_heap *heap, const char *text);
void heap_destroy(struct test_heap *heap);
