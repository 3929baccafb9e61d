#include "pipeline/replacing.h"

#include "base/text.h"
#include "io/inputs_read.h"
#include "pipeline/readers.h"
#include "pipeline/recordings.h"

#define MANIFEST_START "{\"version\": "

static bool is_manifest(struct tm_source *source)
{
    struct tm_span head = tm_source_peek(source, TM_HEAD_SIZE);
    const uint8_t *line_end = memchr(head.data, '\n', head.size);
    size_t size = line_end ? (size_t)(line_end - head.data) : head.size;
    return memmem(head.data, size, MANIFEST_START, strlen(MANIFEST_START)) &&
           memmem(head.data, size, "\"name\": ", strlen("\"name\": "));
}

static bool has_name_of_trace(struct tm_pool *pool, const char *path)
{
    const char *dot = strrchr(path, '.');
    return tm_reads_traces(tm_reader_of_extension(path)) ||
           (dot && tm_reads_traces(tm_reader_of_extension(tm_copy(pool, path, (size_t)(dot - path)))));
}

/* NULL if the file may be replaced. One that is named as a trace and cannot be read may be a damaged one. */
static const char *what_is_kept(struct tm_pool *pool, const char *path, bool is_recording)
{
    struct tm_error unused;
    struct tm_input *input = tm_input_open(pool, path, NULL, &unused);
    if (input && !input->stream)
        return "an archive";
    const struct tm_reader *reader = input && input->members.count ? input->members.at[0].reader : NULL;
    if (tm_reads_traces(reader) || (!input && has_name_of_trace(pool, path)))
        return is_recording ? NULL : "a trace";
    if (input && is_manifest(input->stream))
        return "a batch's manifest";
    bool is_bare = tm_reads_traces(tm_reader_of_extension(path));
    return !reader && is_bare && !is_recording ? "a trace" : NULL;
}

bool tm_check_replaceable(struct tm_pool *pool, const char *path, bool is_recording, struct tm_error *error)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return true;
    struct tm_pool *scratch = tm_pool_child(pool);
    tm_ignore_inputs_during(scratch);
    const char *what = what_is_kept(scratch, path, is_recording);
    tm_pool_destroy(scratch);
    return !what || tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                            "the output %s is %s, and is not overwritten; choose another name, or move that file away",
                            path, what);
}
