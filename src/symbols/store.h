/* store.h: the places that the user named for symbols: folders, symbol stores and servers. */
#pragma once

#include "base/notes.h"

enum tm_symbol_kind {
    TM_SYMBOLS_PDB,
    TM_SYMBOLS_MANAGED_PDB, /* portable or Windows; a trace does not say which */
    TM_SYMBOLS_ELF,
    TM_SYMBOLS_R2R_MAP,
    TM_SYMBOLS_PERF_MAP,
    TM_SYMBOLS_JITDUMP,
    TM_SYMBOLS_KALLSYMS,
};

/* A file that has the name, and the id if its format has one. */
struct tm_candidate {
    struct tm_symbol_file *file;
    const char *where;
    /* For a file that came packed, the rest tells of a copy or of the archive. */
    int fd;
    int64_t modified; /* in seconds since 1970; INT64_MAX for a copy */
    bool is_newer_than_trace;
};

/* The caller's own judgement of a candidate. The caller then also tells the user of those that were refused. */
struct tm_symbol_check {
    /* NULL accepts it. Else the words follow its name in a message. */
    const char *(*object)(const void *context, struct tm_pool *pool, const struct tm_candidate *candidate);
    const void *context;
    uint64_t subject; /* Requests for different subjects, such as processes, do not share their answer. */
};

/* All of it comes from a trace, and may be anything. */
struct tm_symbol_request {
    enum tm_symbol_kind kind;
    const char *name;        /* of the symbol file, without a folder: X.pdb, libx.so, X.ni.r2rmap, perf-12.map */
    const char *id;          /* as in tm_symbol_file; empty for a perf map or a jitdump */
    const char *windows_id;  /* of a managed PDB: the id that it has if it is a Windows PDB; else NULL */
    const char *other_name;  /* a file that may hold the symbols too (the assembly, an ELF debug link), or NULL */
    unsigned version;        /* of a ReadyToRun map */
    const char *recorded[3]; /* paths on the traced machine, or NULL; not the store's concern */
    bool any_name;           /* A file that the user gave by its own path is tried whatever it is called. */
    bool may_lie_beside;     /* The folder of the recording is searched too. */
    struct tm_symbol_check check;
};

struct tm_symbol_store;

/* Each of `paths` is a file, a folder (plain or a symbol store), an http(s) URL, `srv*[CACHE*]...URL`, `cache*DIR` or
 * `debuginfod*URL`, or several of these with `;` between. Nothing is touched until the first search. */
struct tm_symbol_store *tm_symbol_store_create(struct tm_pool *pool, const tm_strings *paths, struct tm_notes *notes);

/* Offers each existing file that may answer `request` to `accept`, in the order of the paths, until that returns true.
 * A download is offered from the cache. Trouble with a server is a warning, and its last cause is left in `*why`. */
bool tm_symbol_store_search(struct tm_symbol_store *store, const struct tm_symbol_request *request,
                            bool (*accept)(void *context, const char *path), void *context, const char **why);
