/* lines.h: the manifest as a file of lines, which may have been damaged, or saved by an editor or by jq.
 * A line with one wrong byte is mended, one that was edited is used as it is, and one that is no entry is left out.
 * Before the file is rewritten, all three are added to DIR/manifest.damaged just as they were found. */
#pragma once

#include "base/notes.h"
#include "fleet/store/entry.h"
#include "io/sink.h"
#include "io/source.h"

#define TM_MANIFEST_NAME "manifest.jsonl"
#define TM_DAMAGED_NAME "manifest.damaged"

/* Where a line is, without its end. */
struct tm_line {
    uint64_t offset;
    uint32_t size;
};

enum tm_line_fault { TM_FAULT_MENDED, TM_FAULT_EDITED, TM_FAULT_UNREADABLE, TM_LINE_FAULTS };

/* All but the pool and the paths is as of the last load. */
struct tm_lines {
    struct tm_pool *pool;
    const char *folder, *path;
    struct tm_pool *loaded; /* holds the open file */
    struct tm_region region;
    TM_VEC(struct tm_line) faulty;
    struct {
        size_t count, first_line;
    } faults[TM_LINE_FAULTS];
};

/* The entry lives in `scratch`, which goes after the call. */
typedef void tm_line_visitor(void *context, struct tm_pool *scratch, struct tm_entry *entry, struct tm_line line);

struct tm_lines tm_lines_of(struct tm_pool *pool, const char *folder);
/* Visits each entry in the file's order; a missing file has none. It changes nothing on disk. Fails if the file cannot
 * be read, is of a later version, or is another program's. */
bool tm_lines_load(struct tm_lines *lines, tm_line_visitor *visit, void *context, struct tm_error *error);
/* A line of the last load, mended, for tm_parse_entry. */
const char *tm_lines_text(const struct tm_lines *lines, struct tm_pool *pool, struct tm_line line);
/* One warning for each kind of fault that the last load met. */
void tm_lines_warn(const struct tm_lines *lines, struct tm_notes *notes);

/* The entry as a line of the file, with its checksum. */
void tm_put_line(struct tm_text *out, const struct tm_entry *entry);
/* Appends a line of the last load, with a checksum that is right. */
void tm_lines_copy(const struct tm_lines *lines, struct tm_line line, struct tm_text *out);
/* Needs the folder's lock. What is loaded does not change. */
bool tm_lines_append(const struct tm_lines *lines, const struct tm_entry *entry, struct tm_error *error);
/* Needs the lock, and a load under it. Saves the faulty lines, and gives the sink that replaces the file, or NULL. */
struct tm_sink *tm_lines_rewrite(const struct tm_lines *lines, struct tm_error *error);
