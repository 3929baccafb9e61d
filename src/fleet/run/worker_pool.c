#include "fleet/run/worker_pool.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/background.h"

/* Each takes a descriptor. When more files than this are read at once, the workers of the rest unpack for themselves.
 */
enum { MOST_SPOOLS = 128 };

static int stop(struct tm_worker *worker)
{
    int status = 0;
    close(worker->socket);
    kill(worker->pid, SIGKILL);
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    worker->pid = 0;
    return status;
}

static void stop_all(void *resource)
{
    struct tm_worker_pool *workers = resource;
    TM_EACH(struct tm_worker, worker, &workers->all)
        if (worker->pid)
            stop(worker);
}

struct tm_worker_pool *tm_worker_pool_create(struct tm_pool *pool, const struct tm_batch_options *options,
                                             const tm_batch_files *files)
{
    struct tm_worker_pool *workers = TM_NEW(pool, struct tm_worker_pool);
    size_t count = options->jobs ? options->jobs : tm_usable_processors();
    *workers = (struct tm_worker_pool){pool, options, files, .polled = TM_ARRAY(pool, struct pollfd, count),
                                       .text.pool = pool};
    while (workers->all.count < count)
        TM_PUSH(pool, &workers->all, (struct tm_worker){.task.spool_fd = TM_NO_SPOOL, .started.pool = pool});
    size_t spools = count > 1 ? TM_MIN(TM_MIN(count, files->count), MOST_SPOOLS) : 0;
    for (struct tm_spool spool = {.pool = pool}; workers->free_spools.count < spools && tm_spool_open(&spool);)
        TM_PUSH(pool, &workers->free_spools, spool.fd);
    tm_pool_defer(pool, stop_all, workers);
    return workers;
}

static bool work(struct tm_pool *pool, void *context, struct tm_error *error)
{
    const struct tm_worker_pool *workers = context;
    tm_pool_allow_threads(pool, 2 * workers->all.count <= tm_usable_processors());
    tm_worker_serve(pool, workers->polled[0].fd, workers->options, workers->files);
}

static bool spawn(struct tm_worker_pool *workers, struct tm_worker *worker)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        close(ends[0]);
        workers->polled[0].fd = ends[1];
        struct tm_error error;
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent)
            tm_pool_try(workers->pool, work, workers, &error); /* so that no failure unwinds into the parent's code */
        _exit(1);
    }
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    worker->pid = TM_MAX(pid, 0);
    worker->socket = ends[0];
    return pid > 0;
}

/* A worker keeps the file of its last task open, and with it that file's spool. */
static int spool_in_use(const struct tm_worker_pool *workers, uint32_t file)
{
    TM_EACH(const struct tm_worker, worker, &workers->all)
        if (worker->task.file == file && worker->task.spool_fd != TM_NO_SPOOL)
            return worker->task.spool_fd;
    return TM_NO_SPOOL;
}

/* Gives the spool for the worker's next file. That of its last is emptied, unless another worker still has it. */
static int change_spool(struct tm_worker_pool *workers, struct tm_worker *worker, uint32_t file)
{
    int next = spool_in_use(workers, file), last = worker->task.spool_fd;
    worker->task.spool_fd = TM_NO_SPOOL;
    bool last_is_free = last != TM_NO_SPOOL && last != next && spool_in_use(workers, worker->task.file) == TM_NO_SPOOL;
    if (last_is_free && ftruncate(last, 0) == 0)
        TM_PUSH(workers->pool, &workers->free_spools, last);
    if (next == TM_NO_SPOOL && workers->free_spools.count)
        next = workers->free_spools.at[--workers->free_spools.count];
    return next;
}

bool tm_worker_pool_assign(struct tm_worker_pool *workers, struct tm_worker *worker, struct tm_task task,
                           struct tm_error *error)
{
    task.spool_fd = change_spool(workers, worker, task.file);
    worker->task = task;
    worker->started.size = 0;
    worker->busy = true;
    if (worker->pid && send(worker->socket, &task, sizeof task, MSG_NOSIGNAL) == sizeof task)
        return true;
    if (worker->pid) /* it died while idle */
        stop(worker);
    if (!spawn(workers, worker))
        return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "cannot start a worker: %s; try a lower -j",
                       strerror(errno));
    send(worker->socket, &task, sizeof task, MSG_NOSIGNAL); /* a failure shows as its death */
    return true;
}

void tm_worker_resume(const struct tm_worker *worker)
{
    send(worker->socket, "", 1, MSG_NOSIGNAL); /* a failure shows as its death */
}

static struct tm_worker *find_ready(struct tm_worker_pool *workers)
{
    for (;;) {
        bool any = false;
        for (size_t i = 0; i < workers->all.count; i++) {
            const struct tm_worker *worker = &workers->all.at[i];
            if (worker->busy && workers->polled[i].revents) {
                workers->polled[i].revents = 0;
                return &workers->all.at[i];
            }
            workers->polled[i] = (struct pollfd){worker->busy ? worker->socket : -1, POLLIN};
            any |= worker->busy;
        }
        if (!any)
            return NULL;
        poll(workers->polled, workers->all.count, -1);
    }
}

struct tm_worker *tm_worker_pool_await(struct tm_worker_pool *workers, struct tm_reply *reply, const char **text)
{
    struct tm_worker *worker = find_ready(workers);
    if (!worker)
        return NULL;
    workers->text.size = 0;
    bool alive = tm_receive(worker->socket, reply, sizeof *reply);
    tm_text_reserve(&workers->text, alive ? reply->size : 0);
    if (alive && tm_receive(worker->socket, workers->text.data, reply->size)) {
        workers->text.size = reply->size;
    } else {
        int status = stop(worker);
        *reply = (struct tm_reply){TM_REPLY_FAILED};
        tm_putf(&workers->text,
                "its worker died (%s); run the batch again, and if this recurs, convert the trace alone",
                WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
    }
    *text = tm_text_string(&workers->text);
    return worker;
}
