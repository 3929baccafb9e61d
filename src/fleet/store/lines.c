#include "fleet/store/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "fleet/store/checksum.h"
#include "fleet/store/lock.h"
#include "io/inputs_read.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define LINE_START "{\"version\": "

enum { FIRST_PEEK = 8192, LONGEST_LINE = 16 << 20 };

struct loader {
    struct tm_lines *lines;
    tm_line_visitor *visit;
    void *context;
    size_t line_number;
    bool is_ours;
};

/* The next line: its size, and that of all up to the line after it. */
struct extent {
    size_t size, with_end;
    bool has_damaged_end;
};

struct tm_lines tm_lines_of(struct tm_pool *pool, const char *folder)
{
    return (struct tm_lines){.pool = pool, .folder = folder, .path = tm_path_in(pool, folder, TM_MANIFEST_NAME)};
}

/* The first line of `bytes` that ends at `from` or later. */
static struct extent up_to_newline(struct tm_span bytes, size_t from)
{
    const uint8_t *newline = memchr(bytes.data + from, '\n', bytes.size - from);
    size_t size = newline ? (size_t)(newline - bytes.data) : bytes.size;
    bool has_return = size && bytes.data[size - 1] == '\r';
    return (struct extent){.size = size - has_return, .with_end = size + (newline != NULL)};
}

static struct tm_span peek_two_lines(struct tm_source *source)
{
    for (size_t wanted = FIRST_PEEK;; wanted *= 2) {
        struct tm_span bytes = tm_source_peek(source, wanted);
        if (bytes.size < wanted || wanted >= LONGEST_LINE ||
            up_to_newline(bytes, up_to_newline(bytes, 0).with_end).with_end < bytes.size)
            return bytes;
    }
}

/* Windows' `copy` ends a text with Ctrl-Z. */
static bool is_blank(const char *text, size_t size)
{
    return strspn(text, " \t\r\x1A") == size;
}

/* Damage may have replaced a newline or made one, and files may have been joined without one. */
static struct extent find_line(struct tm_pool *scratch, struct tm_span bytes)
{
    struct extent first = up_to_newline(bytes, 0);
    size_t sound = tm_sound_line_size((struct tm_span){.data = bytes.data, .size = first.size});
    if (sound && tm_span_has(bytes, sound, LINE_START, strlen(LINE_START)))
        return (struct extent){.size = sound, .with_end = sound};
    if (sound && is_blank(tm_copy(scratch, bytes.data + sound, first.size - sound), first.size - sound))
        return (struct extent){.size = sound, .with_end = first.with_end};
    if (sound)
        return (struct extent){.size = sound, .with_end = sound + 1, .has_damaged_end = true};
    struct extent both = up_to_newline(bytes, first.with_end);
    size_t size = both.size > first.size ? both.size : first.size;
    char *joined = tm_copy(scratch, bytes.data, size);
    bool was_split = size > first.size && tm_mend_line(joined, size) == TM_LINE_MENDED && !memchr(joined, '\n', size);
    return was_split ? both : first;
}

static void note_fault(struct loader *loader, enum tm_line_fault fault, struct tm_line line)
{
    struct tm_lines *lines = loader->lines;
    if (!lines->faults[fault].count++)
        lines->faults[fault].first_line = loader->line_number;
    TM_PUSH(lines->loaded, &lines->faulty, line);
}

/* Whether a line that is no entry was once one, or the start of one. */
static bool looks_ours(struct tm_span line)
{
    static const char *const keys[] = {"\"pause_p99_ms\"", "\"part_paths\""};
    for (size_t i = 0; i < TM_COUNT(keys); i++)
        if (line.size && line.data[0] == '{' && memmem(line.data, line.size, keys[i], strlen(keys[i])))
            return true;
    return tm_span_has(line, 0, LINE_START, strlen(LINE_START)) && line.data[line.size - 1] != '}';
}

/* Another layout, such as jq gives, is no edit. */
static bool was_edited(struct tm_pool *scratch, const char *text, const struct tm_entry *entry)
{
    if (!strstr(text, "\"check\":"))
        return false;
    struct tm_text ours = {.pool = scratch};
    tm_put_entry(&ours, entry);
    return !tm_checksum_agrees(text, tm_text_span(&ours));
}

static bool load_line(struct loader *loader, struct tm_pool *scratch, struct tm_source *source, struct tm_error *error)
{
    struct tm_span bytes = peek_two_lines(source);
    struct extent extent = find_line(scratch, bytes);
    struct tm_line line = {.offset = source->offset, .size = (uint32_t)extent.size};
    char *text = tm_copy(scratch, bytes.data, line.size);
    tm_source_take(source, extent.with_end);
    loader->line_number++;
    if (is_blank(text, line.size))
        return true;
    enum tm_line_state state = tm_mend_line(text, line.size);
    struct tm_entry entry;
    struct tm_error cause;
    if (strlen(text) == line.size && tm_parse_entry(scratch, text, &entry, &cause)) {
        if (state == TM_LINE_MENDED || extent.has_damaged_end)
            note_fault(loader, TM_FAULT_MENDED, line);
        else if (state == TM_LINE_UNPROVEN && was_edited(scratch, text, &entry))
            note_fault(loader, TM_FAULT_EDITED, line);
        loader->is_ours = true;
        loader->visit(loader->context, scratch, &entry, line);
        return true;
    }
    if (strlen(text) == line.size && cause.kind == TM_ERROR_UNSUPPORTED) {
        *error = cause;
        return false;
    }
    loader->is_ours |= looks_ours((struct tm_span){.data = (const uint8_t *)text, .size = line.size});
    note_fault(loader, TM_FAULT_UNREADABLE, line);
    return true;
}

static bool refuse(const struct tm_lines *lines, struct tm_error *error)
{
    char start[3] = {0};
    tm_region_read(lines->region, 0, start, 2);
    const char *cause = "is not one that tracemill wrote, and is left as it is; choose another folder";
    if (strcmp(start, "\xFF\xFE") == 0 || strcmp(start, "\xFE\xFF") == 0)
        cause = "was saved as UTF-16; save it as UTF-8, as `iconv -f UTF-16 -t UTF-8` does, or choose another folder";
    else if (strcmp(start, "{\n") == 0 || strcmp(start, "{\r") == 0)
        cause = "does not have one entry on each line; restore that with `jq -c .`, or choose another folder";
    return tm_fail(error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET, "%s %s", lines->path, cause);
}

bool tm_lines_load(struct tm_lines *lines, tm_line_visitor *visit, void *context, struct tm_error *error)
{
    if (lines->loaded)
        tm_pool_destroy(lines->loaded);
    *lines = (struct tm_lines){
        .pool = lines->pool, .folder = lines->folder, .path = lines->path, .loaded = tm_pool_child(lines->pool)};
    if (faccessat(AT_FDCWD, lines->path, F_OK, AT_EACCESS) != 0 && (errno == ENOENT || errno == ENOTDIR))
        return true;
    struct tm_source *source = tm_source_open(lines->loaded, lines->path, error);
    if (!source) {
        tm_error_locate(error, lines->path);
        return false;
    }
    lines->region = source->region;
    struct loader loader = {.lines = lines, .visit = visit, .context = context};
    for (struct tm_span start; (start = tm_source_peek(source, strlen(BYTE_ORDER_MARK))).size;) {
        if (tm_span_has(start, 0, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
            tm_source_take(source, strlen(BYTE_ORDER_MARK));
        struct tm_pool *scratch = tm_pool_child(lines->loaded);
        if (!load_line(&loader, scratch, source, error))
            return false;
        tm_pool_destroy(scratch);
    }
    if (source->error.kind) {
        *error = source->error;
        tm_error_locate(error, lines->path);
        return false;
    }
    return loader.is_ours || !lines->faulty.count || refuse(lines, error);
}

static char *read_line(const struct tm_lines *lines, struct tm_pool *pool, struct tm_line line)
{
    char *text = tm_alloc(pool, line.size + (size_t)1, 1);
    tm_region_read(lines->region, line.offset, text, line.size);
    return text;
}

const char *tm_lines_text(const struct tm_lines *lines, struct tm_pool *pool, struct tm_line line)
{
    char *text = read_line(lines, pool, line);
    tm_mend_line(text, line.size);
    return text;
}

void tm_lines_warn(const struct tm_lines *lines, struct tm_notes *notes)
{
    static const char *const wording[TM_LINE_FAULTS] = {
        [TM_FAULT_MENDED] = "one damaged byte, which the checksum puts right; to edit a line, remove its key `check`",
        [TM_FAULT_EDITED] = "damaged or edited since it was written, and used as it is",
        [TM_FAULT_UNREADABLE] = "damaged, so its trace is left out; run the batch on that trace again, or repair it",
    };
    for (size_t fault = 0; fault < TM_LINE_FAULTS; fault++) {
        size_t count = lines->faults[fault].count;
        if (!count)
            continue;
        const char *others = count > 1 ? tm_format(notes->pool, " (and %zu more)", count - 1) : "";
        tm_warn(notes, TM_MANIFEST_NAME ", line %zu%s: %s; `batch` keeps what it found in " TM_DAMAGED_NAME,
                lines->faults[fault].first_line, others, wording[fault]);
    }
}

void tm_put_line(struct tm_text *out, const struct tm_entry *entry)
{
    struct tm_text plain = {.pool = tm_pool_child(out->pool)};
    tm_put_entry(&plain, entry);
    tm_put_checked_line(out, tm_text_span(&plain));
    tm_pool_destroy(plain.pool);
}

void tm_lines_copy(const struct tm_lines *lines, struct tm_line line, struct tm_text *out)
{
    struct tm_pool *scratch = tm_pool_child(lines->pool);
    char *text = read_line(lines, scratch, line);
    bool is_unproven = tm_mend_line(text, line.size) == TM_LINE_UNPROVEN;
    struct tm_entry entry;
    struct tm_error unused;
    if (is_unproven && !strstr(text, "\"check\":") && tm_ends_with(text, "}"))
        tm_put_checked_line(out, tm_span_of(tm_format(scratch, "%s\n", text)));
    else if (is_unproven && tm_parse_entry(scratch, text, &entry, &unused) && was_edited(scratch, text, &entry))
        tm_put_line(out, &entry);
    else
        tm_putf(out, "%s\n", text);
    tm_pool_destroy(scratch);
}

/* `text` starts with a newline, which is written only if the file lacks its last one. The file is opened each time,
 * since another run may have replaced it, and since a network file system passes on its changes at open and close. */
static bool append_to(const char *path, struct tm_span text, struct tm_error *error)
{
    int fd = tm_open_shared(path);
    if (fd < 0)
        return tm_fail_to_store(path, error);
    off_t size = lseek(fd, 0, SEEK_END);
    char last = '\n';
    bool is_read = size == 0 || pread(fd, &last, 1, size - 1) == 1;
    size_t skipped = last == '\n';
    struct tm_span wanted = {.data = text.data + skipped, .size = text.size - skipped};
    bool is_written = (is_read && tm_limit_readers(fd) && tm_append_whole(fd, wanted)) || tm_fail_to_store(path, error);
    return (close(fd) == 0 || tm_fail_to_store(path, error)) && is_written;
}

bool tm_lines_append(const struct tm_lines *lines, const struct tm_entry *entry, struct tm_error *error)
{
    struct tm_text text = {.pool = tm_pool_child(lines->pool)};
    tm_put_char(&text, '\n');
    tm_put_line(&text, entry);
    tm_note_input_path(entry->input); /* a worker has read it */
    bool is_written = append_to(lines->path, tm_text_span(&text), error);
    tm_pool_destroy(text.pool);
    return is_written;
}

struct tm_sink *tm_lines_rewrite(const struct tm_lines *lines, struct tm_error *error)
{
    struct tm_pool *scratch = tm_pool_child(lines->pool);
    struct tm_text text = {.pool = scratch};
    tm_put_char(&text, '\n');
    TM_EACH(const struct tm_line, line, &lines->faulty) {
        tm_put_bytes(&text, read_line(lines, scratch, *line), line->size);
        tm_put_char(&text, '\n');
    }
    bool is_kept = !lines->faulty.count ||
                   append_to(tm_path_in(scratch, lines->folder, TM_DAMAGED_NAME), tm_text_span(&text), error);
    tm_pool_destroy(scratch);
    return is_kept ? tm_sink_open(lines->pool, lines->path, TM_PACK_NONE, error) : NULL;
}
