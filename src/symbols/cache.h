/* cache.h: brings files from a symbol server into a folder that is laid out as a symbol store. */
#pragma once

#include "base/notes.h"

struct tm_symbol_server {
    const char *url;   /* without a final slash */
    const char *cache; /* NULL if there is no folder for it */
    const char *down;  /* why it is asked no more, or NULL */
};

/* One search. `pool` lasts only as long. */
struct tm_symbol_offer {
    struct tm_pool *pool;
    struct tm_notes *notes;
    bool (*accept)(void *context, const char *path);
    void *context;
    const char *why; /* the last trouble with a server, in the pool of `notes` */
};

/* NULL if the environment names no home. */
const char *tm_default_symbol_cache(struct tm_pool *pool);

/* Downloads `key`, a relative path without `.` or `..`, and offers it. It stays in the cache if it is accepted. */
bool tm_symbol_cache_fetch(struct tm_symbol_server *server, const char *key, struct tm_symbol_offer *offer);
