/* markers.h: the markers of one thread, the schemas that tell the viewer how to show them, and the heap's track. */
#pragma once

#include "model/gc_table.h"
#include "write/firefox/marker_list.h"
#include "write/firefox/tables.h"

/* It has either `marker` or `collection`. */
struct tm_firefox_marker {
    int64_t start, end;
    const struct tm_marker *marker;
    const struct tm_collection *collection;
};
typedef TM_VEC(struct tm_firefox_marker) tm_firefox_markers;

/* A blocking collection spans its pause, and a background one its whole work. */
struct tm_firefox_marker tm_firefox_marker_of(const struct tm_collection *collection);
void tm_firefox_put_schemas(struct tm_json *meta);
/* Sorts them by time. */
void tm_firefox_put_markers(tm_firefox_markers *markers, struct tm_firefox_tables *tables, struct tm_json *thread);
/* Adds a counter of the heap's size before and after the collections among `markers`, unless no size is known. They are
 * those of the thread with that index. */
void tm_firefox_put_heap(struct tm_pool *pool, const tm_firefox_markers *markers, const char *pid, size_t thread,
                         struct tm_json *counters);
