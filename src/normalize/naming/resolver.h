/* resolver.h: what is known of one address, from the trace and from symbol files. */
#pragma once

#include "normalize/session/session.h"
#include "symbols/library.h"
#include "symbols/names.h"

struct tm_address {
    uint64_t address;
    struct tm_process_id process;
    uint32_t is_return; /* so the instruction that counts is the one before */
};

struct tm_resolved {
    struct tm_function_name function; /* without a name if none is known */
    bool is_named_by_trace;           /* then `function` and `build_id` point to texts that never change */
    uint64_t offset;                  /* in its image, else in its method, else the address */
    const char *build_id, *file;      /* or NULL */
    uint32_t line;
    bool is_inlined;                 /* into the next frame, where the recording lists inlined functions as frames */
    const struct tm_symbol *inlined; /* the outermost function that was inlined here, or NULL */
    const struct tm_found_symbols *symbols; /* those that were looked for, or NULL */
    int64_t from, until;                    /* when all this holds; `until` is left out */
};

struct tm_resolver;

/* Without `lines`, only ELF files, for their inlined functions, are opened for code that the trace names itself. */
struct tm_resolver *tm_resolver_create(struct tm_session *session, struct tm_symbol_library *library, bool lines);
struct tm_resolved tm_resolve(struct tm_resolver *resolver, struct tm_address place, int64_t time);
