/* perfcollect.h: perfcollect keeps one recording in several forms, as perf.data, perf-jit.data and perf.data.txt in one
 * folder. Only one of them is read. The text is preferred, since perf named its native and kernel frames on the machine
 * that was recorded. */
#pragma once

#include "base/table.h"
#include "pipeline/recordings.h"

#define TM_LTTNG_FOLDER "lttngTrace/"

/* Whether the last part of `path` is the name of such a form. */
bool tm_is_perfcollect_form(const char *path);
/* Leaves out the forms that `glob` does not match, if it matches any, and puts the preferred one first. */
void tm_perfcollect_order(struct tm_pool *pool, struct tm_recording *recording,
                          bool (*matches)(const struct tm_member *, const char *), const char *glob);
/* The form to read, as a recording of its own; any other recording is given back. It warns of LTTng data beside it. */
const struct tm_recording *tm_perfcollect_choose(struct tm_pool *pool, struct tm_input *input,
                                                 const struct tm_recording *recording, struct tm_notes *notes);
/* For an unpacked archive: whether another of the `listed` files is read instead of `path`. */
bool tm_perfcollect_is_spare(struct tm_pool *pool, const struct tm_interner *listed, const char *path);
