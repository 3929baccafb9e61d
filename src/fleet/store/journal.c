/* A record is a zero, the event, the run, a space, the name, a newline, the detail and a newline. The zero in front
 * keeps it apart from one that a full disk cut short. The first byte is locked by whoever reads or appends, and each
 * run locks a later one. */
#include "fleet/store/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "fleet/store/entry.h"
#include "fleet/store/lock.h"
#include "io/inputs_read.h"
#include "io/source.h"

static struct flock byte_of(int64_t run, short type)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = run, .l_len = 1};
}

static struct tm_journal_name *state_of(struct tm_journal *journal, const char *name)
{
    uint32_t id = tm_intern_string(&journal->names, name);
    TM_COVER(journal->pool, &journal->by_name, id);
    return &journal->by_name.at[id];
}

static void load_record(struct tm_journal *journal, char *record)
{
    char *name = strchr(record, ' '), *detail = name ? strchr(name, '\n') : NULL;
    if (!detail || !detail[1] || !tm_ends_with(detail, "\n"))
        return;
    *detail++ = '\0';
    detail[strlen(detail) - 1] = '\0';
    struct tm_journal_name *state = state_of(journal, name + 1);
    if (*record == TM_JOURNAL_RESERVED) {
        state->input = detail;
        state->run = strtoll(record + 1, NULL, 10);
    } else if (*record == TM_JOURNAL_RECORDED) {
        state->unrecorded = false;
    } else if (tm_stays_inside(detail)) {
        state->unrecorded |= *record == TM_JOURNAL_WRITING;
        TM_PUSH(journal->pool, &journal->paths, detail);
    }
}

bool tm_journal_load(struct tm_journal *journal, struct tm_error *error)
{
    if (!tm_lock_first_byte(journal->fd, F_WRLCK))
        return tm_fail_to_lock(journal->path, error);
    off_t size = lseek(journal->fd, 0, SEEK_END);
    tm_lock_first_byte(journal->fd, F_UNLCK);
    if (size < 0)
        return tm_fail_to_store(journal->path, error);
    char *text = tm_alloc(journal->pool, (size_t)size + 1, 1);
    tm_region_read((struct tm_region){.fd = journal->fd, .size = (uint64_t)size}, 0, text, (size_t)size);
    journal->by_name.count = journal->paths.count = 0;
    for (char *record = text, *next; record < text + size; record = next) {
        next = record + strlen(record) + 1;
        load_record(journal, record);
    }
    return true;
}

/* Gives the size of the file with `bytes` at its end, or 0 on failure. */
static int64_t append(const struct tm_journal *journal, struct tm_span bytes, struct tm_error *error)
{
    if (!tm_lock_first_byte(journal->fd, F_WRLCK))
        return tm_fail_to_lock(journal->path, error);
    bool is_written = tm_limit_readers(journal->fd) && tm_append_whole(journal->fd, bytes);
    off_t end = is_written ? lseek(journal->fd, 0, SEEK_CUR) : 0;
    if (end <= 0)
        tm_fail_to_store(journal->path, error);
    tm_lock_first_byte(journal->fd, F_UNLCK);
    return end > 0 ? end : 0;
}

static bool join(struct tm_journal *journal, struct tm_error *error)
{
    journal->run = append(journal, (struct tm_span){.data = (const uint8_t *)"", .size = 1}, error);
    struct flock lock = byte_of(journal->run, F_WRLCK);
    return journal->run && (fcntl(journal->fd, F_OFD_SETLK, &lock) == 0 || tm_fail_to_lock(journal->path, error));
}

struct tm_journal *tm_journal_open(struct tm_pool *pool, const char *folder, struct tm_error *error)
{
    struct tm_journal *journal = TM_NEW(pool, struct tm_journal);
    *journal = (struct tm_journal){
        .pool = pool, .path = tm_format(pool, "%s/" TM_JOURNAL_NAME, folder), .names = tm_interner_make(pool)};
    journal->fd = tm_open_shared(journal->path);
    if (journal->fd < 0) {
        tm_fail_to_store(journal->path, error);
        return NULL;
    }
    tm_close_with(pool, journal->fd);
    if (!join(journal, error)) {
        if (lseek(journal->fd, 0, SEEK_END) == 0)
            unlink(journal->path);
        return NULL;
    }
    return tm_journal_load(journal, error) ? journal : NULL;
}

bool tm_journal_note(const struct tm_journal *journal, enum tm_journal_event event, const char *name,
                     const char *detail, struct tm_error *error)
{
    struct tm_pool *scratch = tm_pool_child(journal->pool);
    struct tm_text record = {.pool = scratch};
    tm_put_char(&record, '\0');
    tm_putf(&record, "%c%" PRId64 " %s\n%s\n", (char)event, journal->run, name, detail);
    bool noted = append(journal, tm_text_span(&record), error) > 0;
    tm_pool_destroy(scratch);
    return noted;
}

bool tm_journal_reserve(struct tm_journal *journal, const char *name, const char *input, struct tm_error *error)
{
    struct tm_journal_name *state = state_of(journal, name);
    state->input = input;
    state->run = journal->run;
    tm_note_input_path(input); /* the record names it before a worker reads it */
    return tm_journal_note(journal, TM_JOURNAL_RESERVED, name, input, error);
}

struct tm_journal_name tm_journal_find(const struct tm_journal *journal, const char *name)
{
    uint32_t id = tm_interner_find(&journal->names, name, strlen(name));
    return id < journal->by_name.count ? journal->by_name.at[id] : (struct tm_journal_name){0};
}

/* When the system cannot tell, the answer is yes, so that no other run's files are cleared away. */
static bool is_locked_by_another(const struct tm_journal *journal, struct flock range)
{
    return fcntl(journal->fd, F_OFD_GETLK, &range) != 0 || range.l_type != F_UNLCK;
}

bool tm_journal_is_running(const struct tm_journal *journal, int64_t other_run)
{
    return is_locked_by_another(journal, byte_of(other_run, F_RDLCK));
}

bool tm_journal_is_alone(const struct tm_journal *journal)
{
    return !is_locked_by_another(journal, (struct flock){.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = 1});
}

bool tm_journal_await(const struct tm_journal *journal, int64_t other_run, struct tm_error *error)
{
    struct flock lock = byte_of(other_run, F_RDLCK);
    return fcntl(journal->fd, F_OFD_SETLKW, &lock) == 0 || errno == EINTR || tm_fail_to_lock(journal->path, error);
}

void tm_journal_leave(const struct tm_journal *journal)
{
    struct flock lock = byte_of(journal->run, F_UNLCK);
    fcntl(journal->fd, F_OFD_SETLK, &lock);
}
