/* recordings.h: which members of an input are traces, and which of those belong together. */
#pragma once

#include "io/input.h"

struct tm_recording {
    const char *name;        /* that of its main member */
    enum tm_content content; /* TM_CONTENT_OTHER for a member that cannot be read */
    bool last;               /* of its input */
    TM_VEC(const struct tm_member *) members;
};
typedef TM_VEC(struct tm_recording) tm_recordings;

/* In the order of the archive. `glob`, unless NULL, must match a member's path or its last part. */
tm_recordings tm_find_recordings(struct tm_input *input, const char *glob, bool with_unreadable);
/* The one recording that matches or, without any, the one profile; else NULL with an error that says what the input is
 * or holds. */
const struct tm_recording *tm_only_recording(struct tm_input *input, const char *glob, struct tm_error *error);
