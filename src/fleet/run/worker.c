#include "fleet/run/worker.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fleet/run/convert.h"
#include "io/inputs_read.h"

struct worker {
    int socket;
    const struct tm_batch_options *options;
    const tm_batch_files *files;
    struct tm_task task;
    bool ended;
};

bool tm_receive(int socket, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = recv(socket, (char *)data + done, size - done, MSG_WAITALL);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got < 0 ? 0 : (size_t)got;
    }
    return true;
}

static void reply(struct worker *worker, struct tm_reply head, struct tm_span text)
{
    head.size = (uint32_t)text.size;
    worker->ended |=
        !tm_write_all(worker->socket, &head, sizeof head) || !tm_write_all(worker->socket, text.data, text.size);
}

static void reply_with_entry(struct worker *worker, struct tm_pool *pool, enum tm_reply_kind kind,
                             const struct tm_entry *entry)
{
    struct tm_text line = {.pool = pool};
    tm_put_entry(&line, entry);
    reply(worker, (struct tm_reply){.kind = kind}, tm_text_span(&line));
}

static void await_task(struct worker *worker)
{
    worker->ended = worker->ended || !tm_receive(worker->socket, &worker->task, sizeof worker->task);
}

/* An archive may hold one path twice. */
static tm_strings name_traces(struct tm_pool *pool, const char *file, const tm_recordings *recordings)
{
    tm_strings names = {0};
    struct tm_interner taken = tm_interner_make(pool);
    TM_EACH(const struct tm_recording, recording, recordings) {
        const char *name =
            recordings->count == 1 ? file : tm_format(pool, "%s/%s", file, tm_batch_safe_name(pool, recording->name));
        while (tm_intern_string(&taken, name) <= names.count)
            name = tm_format(pool, "%s~%zu", name, names.count);
        TM_PUSH(pool, &names, name);
    }
    return names;
}

static bool await_way(void *context)
{
    struct worker *worker = context;
    reply(worker, (struct tm_reply){.kind = TM_REPLY_DISPLACES}, tm_span_of(""));
    char answer;
    return tm_receive(worker->socket, &answer, sizeof answer);
}

static void convert_one(struct worker *worker, struct tm_input *input, const tm_recordings *recordings,
                        const char *name, uint32_t index)
{
    struct tm_pool *pool = tm_pool_child(input->pool);
    const struct tm_recording *recording = &recordings->at[index];
    struct tm_entry entry = tm_batch_entry(worker->options, &worker->files->at[worker->task.file]);
    entry.name = name;
    entry.member = *recording->name ? recording->name : NULL;
    entry.index = index;
    entry.traces = (uint32_t)recordings->count;
    reply_with_entry(worker, pool, TM_REPLY_STARTED, &entry);
    struct tm_batch_trace trace = {.input = input, .recording = recording, .await_way = await_way, .context = worker};
    tm_batch_convert(pool, worker->options, &trace, &entry);
    reply_with_entry(worker, pool, TM_REPLY_DONE, &entry);
    tm_pool_destroy(pool);
}

/* Serves tasks for as long as they are about one input, which is listed only once. */
static bool serve_input(struct tm_pool *pool, void *context, struct tm_error *error)
{
    struct worker *worker = context;
    uint32_t number = worker->task.file;
    const struct tm_batch_file *file = &worker->files->at[number];
    int shared = worker->task.spool_fd;
    struct tm_spool spool = shared == TM_NO_SPOOL ? (struct tm_spool){.pool = pool} : tm_spool_shared(pool, shared);
    tm_forget_input_modes();
    struct tm_input *input = tm_input_open_with_spool(pool, file->input, worker->options->read.encoding, spool, error);
    if (!input)
        return false;
    tm_recordings recordings = tm_find_recordings(input, worker->options->read.member, !input->is_foreign_compound);
    if (!recordings.count && !file->is_derived)
        recordings = tm_find_batch_profiles(input, worker->options->read.member);
    tm_prepare_to_read_all(input, &recordings);
    input->parts_beside = &file->parts;
    tm_strings names = name_traces(pool, file->name, &recordings);
    size_t others = input->members.count;
    TM_EACH(const struct tm_recording, recording, &recordings)
        others -= recording->members.count;
    error->message[0] = '\0';
    if (!recordings.count && !tm_only_recording(input, NULL, error) && input->notes.first_loss)
        return false;
    struct tm_reply listing = {
        .kind = TM_REPLY_LISTED,
        .traces = (uint32_t)recordings.count,
        .others = recordings.count == 1 ? 0 : (uint32_t)others,
    };
    do {
        uint32_t index = worker->task.index;
        if (index == TM_WHOLE_INPUT)
            reply(worker, listing, tm_span_of(error->message));
        else if (index >= recordings.count)
            return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                           "changed while it was being read; run the batch again");
        index = recordings.count == 1 ? 0 : index;
        if (index < names.count)
            convert_one(worker, input, &recordings, names.at[index], index);
        await_task(worker);
    } while (!worker->ended && worker->task.file == number);
    return true;
}

_Noreturn void tm_worker_serve(struct tm_pool *pool, int socket, const struct tm_batch_options *options,
                               const tm_batch_files *files)
{
    struct worker worker = {.socket = socket, .options = options, .files = files};
    await_task(&worker);
    while (!worker.ended) {
        struct tm_error error;
        if (tm_pool_try(pool, serve_input, &worker, &error))
            continue;
        tm_error_locate(&error, NULL);
        reply(&worker, (struct tm_reply){.kind = TM_REPLY_FAILED}, tm_span_of(error.message));
        await_task(&worker);
    }
    _exit(0); /* what the pools hold is the parent's */
}
