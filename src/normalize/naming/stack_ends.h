/* stack_ends.h: ends a stack where the program caused an event or a wait.
 * Linux takes a stack inside the kernel, so it goes on through the runtime and the C library into the code that writes
 * the event or switches threads. With any recorder, a wait for a System.Threading.Lock goes on into that type's own
 * code. Other stacks are returned whole. */
#pragma once

#include "normalize/naming/namer.h"

/* Both return the site's stack in the tree, which is never the empty one. */
struct tm_node_id tm_event_stack(struct tm_namer *namer, struct tm_site_id site);
/* This one goes by what the key counts. A sample's stack stays whole, since the thread really ran there. */
struct tm_node_id tm_total_stack(struct tm_namer *namer, struct tm_tally_key key);
