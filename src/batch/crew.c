#include "batch/crew.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t usable_processors(void)
{
    cpu_set_t set;
    long count = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (size_t)count : 1;
}

static int dismiss(struct tm_hand *hand)
{
    int status = 0;
    close(hand->socket);
    kill(hand->pid, SIGKILL);
    while (waitpid(hand->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    hand->pid = 0;
    return status;
}

static void dismiss_all(void *resource)
{
    struct tm_crew *crew = resource;
    TM_EACH(struct tm_hand, hand, &crew->hands)
        if (hand->pid)
            dismiss(hand);
}

struct tm_crew *tm_crew_create(struct tm_pool *pool, const struct tm_batch_options *options,
                               const tm_batch_files *files)
{
    struct tm_crew *crew = TM_NEW(pool, struct tm_crew);
    size_t count = options->jobs ? options->jobs : usable_processors();
    *crew = (struct tm_crew){pool, options, files, .polled = TM_ARRAY(pool, struct pollfd, count), .text.pool = pool};
    while (crew->hands.count < count)
        TM_PUSH(pool, &crew->hands, (struct tm_hand){.started.pool = pool});
    tm_pool_defer(pool, dismiss_all, crew);
    return crew;
}

static bool work(struct tm_pool *pool, void *context, struct tm_error *error)
{
    const struct tm_crew *crew = context;
    tm_worker_serve(pool, crew->polled[0].fd, crew->options, crew->files);
}

static bool hire(struct tm_crew *crew, struct tm_hand *hand)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        close(ends[0]);
        crew->polled[0].fd = ends[1];
        struct tm_error error;
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent)
            tm_pool_try(crew->pool, work, crew, &error); /* so that no failure unwinds into the parent's code */
        _exit(1);
    }
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    hand->pid = TM_MAX(pid, 0);
    hand->socket = ends[0];
    return pid > 0;
}

bool tm_crew_assign(struct tm_crew *crew, struct tm_hand *hand, struct tm_task task, struct tm_error *error)
{
    hand->task = task;
    hand->started.size = 0;
    hand->busy = true;
    if (hand->pid && send(hand->socket, &task, sizeof task, MSG_NOSIGNAL) == sizeof task)
        return true;
    if (hand->pid) /* it died while idle */
        dismiss(hand);
    if (!hire(crew, hand))
        return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "cannot start a worker: %s; try a lower -j",
                       strerror(errno));
    send(hand->socket, &task, sizeof task, MSG_NOSIGNAL); /* a failure shows as its death */
    return true;
}

static struct tm_hand *find_ready(struct tm_crew *crew)
{
    for (;;) {
        bool any = false;
        for (size_t i = 0; i < crew->hands.count; i++) {
            const struct tm_hand *hand = &crew->hands.at[i];
            if (hand->busy && crew->polled[i].revents) {
                crew->polled[i].revents = 0;
                return &crew->hands.at[i];
            }
            crew->polled[i] = (struct pollfd){hand->busy ? hand->socket : -1, POLLIN};
            any |= hand->busy;
        }
        if (!any)
            return NULL;
        poll(crew->polled, crew->hands.count, -1);
    }
}

struct tm_hand *tm_crew_await(struct tm_crew *crew, struct tm_reply *reply, const char **text)
{
    struct tm_hand *hand = find_ready(crew);
    if (!hand)
        return NULL;
    crew->text.size = 0;
    bool alive = tm_receive(hand->socket, reply, sizeof *reply);
    tm_text_reserve(&crew->text, alive ? reply->size : 0);
    if (alive && tm_receive(hand->socket, crew->text.data, reply->size)) {
        crew->text.size = reply->size;
    } else {
        int status = dismiss(hand);
        *reply = (struct tm_reply){TM_REPLY_FAILED};
        tm_putf(&crew->text, "its worker died (%s); run the batch again, and if this recurs, convert the trace alone",
                WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
    }
    *text = tm_text_string(&crew->text);
    return hand;
}
