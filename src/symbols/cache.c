#include "symbols/cache.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "io/sink.h"
#include "symbols/keys.h"
#include "symbols/packed.h"
#include "symbols/pointer.h"

enum { MISS_SECONDS = 24 * 60 * 60, CLOCK_SKEW_SECONDS = 300 };
#define TRIES_AGAIN "the next run tries again"

/* The search for one file on one server. */
struct fetch {
    struct tm_symbol_server *server;
    struct tm_symbol_offer *offer;
    bool has_stand_ins;
    struct tm_setbacks setbacks;
    const char *trouble, *advice; /* the first, in the pool of `offer`; a warning unless a later key succeeds */
};

const char *tm_default_symbol_cache(struct tm_pool *pool)
{
    const char *base = getenv("XDG_CACHE_HOME");
    if (base && *base == '/')
        return tm_format(pool, "%s/tracemill/symbols", base);
    base = getenv("HOME");
    return base && *base ? tm_format(pool, "%s/.cache/tracemill/symbols", base) : NULL;
}

static const char *url_of(struct tm_pool *pool, const char *server, const char *key)
{
    struct tm_text url = {.pool = pool};
    tm_putf(&url, "%s/", server);
    for (const unsigned char *c = (const unsigned char *)key; *c; c++) {
        if ((*c < 0x80 && isalnum(*c)) || strchr("/-._~", *c))
            tm_put_char(&url, (char)*c);
        else
            tm_putf(&url, "%%%02X", *c);
    }
    return tm_text_string(&url);
}

/* Messages end up in logs, so they leave out a user and password. */
static const char *public_name(struct tm_pool *pool, const char *url)
{
    const char *host = url + strcspn(url, "/") + 2, *at = memrchr(host, '@', strcspn(host, "/"));
    return at ? tm_format(pool, "%.*s%s", (int)(host - url), url, at + 1) : url;
}

/* An empty file, whose time is that of the miss. The hash (FNV-1a) must be the same in every run. */
static const char *miss_marker(struct tm_pool *pool, const char *cache, const char *url)
{
    uint64_t hash = 0xCBF29CE484222325;
    for (const char *c = public_name(pool, url); *c; c++)
        hash = (hash ^ (uint8_t)*c) * 0x100000001B3;
    return tm_format(pool, "%s/.misses/%016" PRIx64, cache, hash);
}

static bool missed_lately(const char *marker)
{
    struct stat status;
    time_t now = time(NULL);
    return stat(marker, &status) == 0 && status.st_mtime > now - MISS_SECONDS &&
           status.st_mtime < now + CLOCK_SKEW_SECONDS;
}

/* A failure costs only another request. */
static void remember_miss(struct tm_pool *pool, const char *marker)
{
    struct tm_error ignored;
    struct tm_sink *sink =
        tm_make_parents(pool, marker, &ignored) ? tm_sink_open(pool, marker, TM_PACK_NONE, &ignored) : NULL;
    if (!sink)
        return;
    tm_sink_share(sink);
    tm_sink_commit(sink, &ignored);
}

static bool give_up(struct tm_symbol_server *server, struct tm_symbol_offer *offer, const char *cause)
{
    offer->why = server->down =
        tm_format(offer->notes->pool, "%s cannot be used: %s", public_name(offer->pool, server->url), cause);
    tm_warn(offer->notes, "%s; its symbols are missing until that is mended", server->down);
    return false;
}

static bool give_up_on_cache(struct tm_symbol_server *server, struct tm_symbol_offer *offer)
{
    tm_note_local_path(offer->notes, server->cache);
    return give_up(
        server, offer,
        tm_format(offer->pool, "its cache %s cannot be written (name another with srv*CACHE*URL)", server->cache));
}

static void close_folder(void *fd)
{
    close(*(int *)fd);
}

/* Held until the pool ends, so that no run removes a file that another is about to open. Where locks do not work,
 * the worst outcome is a file that is missed once. */
static void lock_folder_of(struct tm_pool *pool, const char *path)
{
    int *fd = TM_NEW(pool, int);
    *fd = open(tm_copy(pool, path, (size_t)(tm_base_name(path) - path)), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0)
        return;
    tm_pool_defer(pool, close_folder, fd);
    flock(*fd, LOCK_EX);
}

static void note_trouble(struct fetch *fetch, const char *key, const char *cause, const char *advice)
{
    if (fetch->trouble)
        return;
    struct tm_pool *pool = fetch->offer->pool;
    fetch->trouble = tm_format(pool, "%s could not be downloaded from %s: %s", tm_base_name(key),
                               public_name(pool, fetch->server->url), cause);
    fetch->advice = advice;
}

/* Stops at a failure to write, which the sink keeps for its commit. */
static bool copy_unpacked(struct tm_pool *pool, struct tm_region body, struct tm_sink *sink, struct tm_error *error)
{
    struct tm_source *source = tm_unpack_symbols(pool, tm_source_of_region(pool, body), error);
    if (!source)
        return false;
    for (struct tm_span bytes; tm_sink_flush(sink) && (bytes = tm_source_peek_some(source)).size;) {
        if (source->offset + bytes.size > TM_LARGEST_DOWNLOAD)
            return tm_fail(error, TM_ERROR_LIMIT, TM_NO_OFFSET, "it unpacks to more than %lld GiB",
                           TM_LARGEST_DOWNLOAD >> 30);
        tm_put_bytes(tm_sink_text(sink), bytes.data, bytes.size);
        tm_source_take(source, bytes.size);
        if (!tm_check_expansion(source, error))
            return false;
    }
    *error = source->error;
    return !error->kind;
}

/* Unpacks `body` into the cache, and leaves it there if it is accepted. */
static bool store_and_offer(struct tm_pool *pool, struct fetch *fetch, const char *key, struct tm_region body)
{
    struct tm_symbol_server *server = fetch->server;
    struct tm_symbol_offer *offer = fetch->offer;
    /* The file arrives at the top of the cache, so that a failure leaves no folders. Machines may share a cache, so
     * a process id is not unique enough. */
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) != sizeof unique)
        unique = (uintptr_t)pool;
    const char *arrival = tm_format(pool, "%s/.download-%ld-%" PRIx64, server->cache, (long)getpid(), unique);
    const char *path = tm_format(pool, "%s/%s", server->cache, key);
    struct tm_error error;
    struct tm_sink *sink = tm_sink_open(pool, arrival, TM_PACK_NONE, &error);
    if (!sink)
        return give_up_on_cache(server, offer);
    tm_sink_share(sink);
    if (!copy_unpacked(pool, body, sink, &error)) {
        note_trouble(fetch, key, error.message, TRIES_AGAIN);
        return false;
    }
    bool has_folder = tm_make_parents(pool, path, &error);
    lock_folder_of(pool, path);
    if (has_folder && tm_sink_commit(sink, &error) && rename(arrival, path) == 0) {
        bool accepted = offer->accept(offer->context, path);
        if (!accepted)
            unlink(path);
        return accepted;
    }
    unlink(arrival);
    tm_note_local_path(offer->notes, server->cache);
    note_trouble(fetch, key, tm_format(pool, "it could not be stored in %s", server->cache), TRIES_AGAIN);
    return false;
}

static struct tm_retried_download ask_for(struct tm_pool *pool, struct fetch *fetch, const char *key)
{
    struct tm_symbol_server *server = fetch->server;
    return tm_download_with_retries(pool, url_of(pool, server->url, key), server->cache, &server->health,
                                    &fetch->setbacks);
}

/* A pointer may lead where a redirect may: to http or https, and never to a file of this machine. */
static bool follow_pointer(struct tm_pool *pool, struct fetch *fetch, const char *key, struct tm_region body)
{
    struct tm_error error;
    struct tm_source *source = tm_unpack_symbols(pool, tm_source_of_region(pool, body), &error);
    struct tm_pointer pointer =
        source ? tm_read_pointer_file(pool, source) : (struct tm_pointer){.kind = TM_POINTER_INVALID};
    if (pointer.kind != TM_POINTER_URL) {
        const char *advice = pointer.kind == TM_POINTER_PATH
                                 ? "a path from a server is never read, so give --symbols that file or its folder"
                                 : TRIES_AGAIN;
        note_trouble(fetch, key, tm_format(pool, "its " TM_POINTER_NAME " %s", tm_describe_pointer(pool, pointer)),
                     advice);
        return false;
    }
    struct tm_symbol_server *server = fetch->server;
    struct tm_retried_download target =
        tm_download_with_retries(pool, pointer.text, server->cache, &server->health_of_targets, &fetch->setbacks);
    if (target.result == TM_DOWNLOAD_DONE)
        return store_and_offer(pool, fetch, key, target.body);
    note_trouble(fetch, key, tm_format(pool, "where its " TM_POINTER_NAME " points, %s", target.cause), TRIES_AGAIN);
    return false;
}

static bool is_lacking(struct tm_retried_download answer)
{
    return answer.result == TM_DOWNLOAD_ABSENT || answer.result == TM_DOWNLOAD_REFUSED;
}

/* NuGet's server answers 403 unless it is sent a portable PDB's checksum, which only the assembly has. All such files
 * fare alike, so the warning names none and is given once. */
static void note_refusal(struct fetch *fetch, const char *key, struct tm_retried_download refusal)
{
    bool is_portable_pdb = strstr(key, "FFFFFFFF/");
    if (refusal.status != TM_HTTP_FORBIDDEN || !is_portable_pdb) {
        note_trouble(fetch, key, refusal.cause, "check the server's address and your access to it");
    } else if (!fetch->trouble) {
        struct tm_pool *pool = fetch->offer->pool;
        fetch->trouble = tm_format(pool, "%s refuses PDBs with HTTP status %ld", public_name(pool, fetch->server->url),
                                   refusal.status);
        fetch->advice = "if it needs their checksums, which no trace has, fetch them with dotnet-symbol and give "
                        "--symbols their folder";
    }
}

static bool fetch_key(struct tm_pool *pool, struct fetch *fetch, const char *key)
{
    struct tm_symbol_server *server = fetch->server;
    const char *marker = miss_marker(pool, server->cache, url_of(pool, server->url, key));
    if (missed_lately(marker))
        return false;
    struct tm_error error;
    if (!tm_make_parents(pool, tm_format(pool, "%s/", server->cache), &error))
        return give_up_on_cache(server, fetch->offer);

    struct tm_retried_download plain = ask_for(pool, fetch, key), answer = plain;
    if (fetch->has_stand_ins && is_lacking(answer))
        answer = ask_for(pool, fetch, tm_cabinet_key(pool, key));
    if (fetch->has_stand_ins && is_lacking(answer)) {
        answer = ask_for(pool, fetch, tm_pointer_key(pool, key));
        if (answer.result == TM_DOWNLOAD_DONE)
            return follow_pointer(pool, fetch, key, answer.body);
    }
    if (answer.result == TM_DOWNLOAD_DONE)
        return store_and_offer(pool, fetch, key, answer.body);
    if (answer.folder_is_unwritable)
        return give_up_on_cache(server, fetch->offer);
    if (answer.result == TM_DOWNLOAD_UNUSABLE)
        return give_up(server, fetch->offer, answer.cause);
    /* A server that knows no stand-ins may refuse their names, so the answer for the file itself decides a miss. */
    if (is_lacking(answer) && plain.result == TM_DOWNLOAD_ABSENT)
        remember_miss(pool, marker);
    else if (is_lacking(answer))
        note_refusal(fetch, key, plain);
    else
        note_trouble(fetch, key, answer.cause, TRIES_AGAIN);
    return false;
}

bool tm_symbol_cache_fetch(struct tm_symbol_server *server, const tm_strings *keys, bool has_stand_ins,
                           struct tm_symbol_offer *offer)
{
    if (!keys->count)
        return false;
    if (server->down) {
        offer->why = server->down;
        return false;
    }
    if (!server->cache)
        return give_up(server, offer, "there is no folder for its cache (set HOME, or name one with srv*CACHE*URL)");
    struct fetch fetch = {.server = server, .offer = offer, .has_stand_ins = has_stand_ins};
    for (size_t i = 0; i < keys->count && !server->down && !tm_is_out_of_time(&fetch.setbacks); i++) {
        struct tm_pool *pool = tm_pool_child(offer->pool);
        bool accepted = fetch_key(pool, &fetch, keys->at[i]);
        tm_pool_destroy(pool);
        if (accepted)
            return true;
    }
    if (fetch.trouble) {
        offer->why = tm_copy_string(offer->notes->pool, fetch.trouble);
        tm_warn(offer->notes, "%s; %s", fetch.trouble, fetch.advice);
    }
    return false;
}
