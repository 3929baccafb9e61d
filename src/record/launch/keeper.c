#include "record/launch/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "io/spool.h"
#include "record/ipc.h"
#include "record/launch/sdk.h"

#define FOLDER_PATTERN "/tracemill-XXXXXX"
#define PORT_NAME "/port"
#define GREETING_MAGIC "ADVR_V1"

enum { CHANNEL_FD = 3, LISTENER_FD = 4 }; /* in the keeper */
enum { CHECK_MS = 500, SECOND_LOOK_MS = 10, LONGEST_LEAVING_MS = 1000 };

/* What a runtime sends first on each connection. It makes a new one after each command. */
struct greeting {
    char magic[sizeof GREETING_MAGIC];
    struct cookie {
        uint8_t bytes[16];
    } cookie; /* the same on all its connections */
    uint8_t own_pid[8], unused[2];
};

struct connection {
    int fd; /* or -1 once it is closed */
    struct greeting greeting;
    size_t received;
    bool is_held;
};

struct server {
    struct tm_pool *pool;
    const char *port;
    struct tm_running command;
    struct tm_running user; /* the last process that was seen to need the port */
    struct tm_span resume_message;
    TM_VEC(struct connection) connections;
    TM_VEC(struct cookie) resumed; /* the runtimes that have yet to connect again */
    uint64_t chosen;               /* a process id, or 0 */
    bool has_reported[TM_ARRIVAL_KINDS];
    bool is_released, is_alone;
};

static void remove_port(const char *port)
{
    char folder[sizeof(struct sockaddr_un)];
    snprintf(folder, sizeof folder, "%.*s", (int)(strlen(port) - strlen(PORT_NAME)), port);
    unlink(port);
    rmdir(folder);
}

bool tm_has_port(struct tm_pool *pool, uint64_t pid, const char *port)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    const char *ports = tm_running_variable(scratch, pid, TM_PORTS_VARIABLE);
    bool has_port = ports && strstr(ports, port);
    tm_pool_destroy(scratch);
    return has_port;
}

static bool still_runs(struct tm_pool *pool, const struct tm_running *process)
{
    struct tm_running now;
    return tm_running_find(pool, process->pid, &now) && now.start_time == process->start_time;
}

static bool look_for_user(struct tm_pool *pool, const char *port, const struct tm_running *command,
                          struct tm_running *user)
{
    bool has_found = false;
    tm_running_list everyone = tm_running_all(pool);
    TM_EACH(const struct tm_running, process, &everyone) {
        bool is_oldest = !has_found || process->start_time < user->start_time;
        if (process->start_time >= command->start_time && is_oldest && tm_has_port(pool, process->pid, port)) {
            *user = *process;
            has_found = true;
        }
    }
    return has_found;
}

/* One look misses a process that is in the middle of an exec, or whose parent forks it and exits meanwhile. */
bool tm_find_port_user(struct tm_pool *pool, const char *port, const struct tm_running *command,
                       struct tm_running *user)
{
    *user = *command;
    if (still_runs(pool, command))
        return true;
    for (int look = 0; look < 3; look++) {
        poll(NULL, 0, look * SECOND_LOOK_MS);
        if (look_for_user(pool, port, command, user))
            return true;
    }
    return false;
}

static bool is_needed(struct server *server, struct tm_pool *scratch)
{
    return !server->is_alone || server->connections.count || still_runs(scratch, &server->user) ||
           tm_find_port_user(scratch, server->port, &server->command, &server->user);
}

static void resume(struct server *server, struct connection *connection)
{
    connection->is_held = false;
    TM_PUSH(server->pool, &server->resumed, connection->greeting.cookie);
    send(connection->fd, server->resume_message.data, server->resume_message.size, MSG_NOSIGNAL);
}

static bool take_from_resumed(struct server *server, const struct cookie *cookie)
{
    TM_EACH(struct cookie, known, &server->resumed) {
        if (memcmp(known, cookie, sizeof *cookie) == 0) {
            *known = server->resumed.at[--server->resumed.count];
            return true;
        }
    }
    return false;
}

static void report(struct server *server, struct tm_pool *scratch, enum tm_arrival_kind kind, uint64_t pid)
{
    if (server->has_reported[kind])
        return;
    server->has_reported[kind] = true;
    struct tm_arrival arrival = {.pid = pid, .kind = kind};
    const char *line = tm_running_line(scratch, pid, "cmdline");
    snprintf(arrival.command_line, sizeof arrival.command_line, "%s", line ? line : "");
    send(CHANNEL_FD, &arrival, sizeof arrival, MSG_NOSIGNAL);
}

/* A tool of the SDK is recorded only if it is the command, and starts no program. */
static bool is_wanted(const struct server *server, struct tm_pool *scratch, uint64_t pid)
{
    tm_strings words = tm_running_words(scratch, pid);
    enum tm_program_kind kind = tm_program_kind_of(&words);
    return kind == TM_PROGRAM_OWN || (kind == TM_PROGRAM_SDK_TOOL && pid == server->command.pid);
}

/* Whether to hold a runtime that has just started. Anyone may connect, but a stranger is only ever resumed. */
static bool choose(struct server *server, struct tm_pool *scratch, int fd)
{
    struct ucred peer;
    if (server->is_alone || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return false;
    uint64_t pid = (uint64_t)peer.pid;
    bool is_stranger = peer.uid != geteuid() && !tm_running_descends_from(scratch, pid, server->command.pid);
    if (is_stranger || (server->chosen && tm_running_descends_from(scratch, pid, server->chosen)))
        return false;
    if (!is_wanted(server, scratch, pid)) {
        report(server, scratch, TM_ARRIVAL_SDK_TOOL, pid);
        return false;
    }
    if (server->chosen || server->is_released) {
        report(server, scratch, TM_ARRIVAL_LATER, pid);
        return false;
    }
    server->chosen = pid;
    report(server, scratch, TM_ARRIVAL_CHOSEN, pid);
    return true;
}

/* The connection that follows the resumption stays open and idle, since the runtime would only make another. */
static void greet(struct server *server, struct tm_pool *scratch, struct connection *connection)
{
    bool is_runtime = memcmp(connection->greeting.magic, GREETING_MAGIC, sizeof GREETING_MAGIC) == 0;
    if (!is_runtime || take_from_resumed(server, &connection->greeting.cookie))
        return;
    connection->is_held = choose(server, scratch, connection->fd);
    if (!connection->is_held)
        resume(server, connection);
}

static void read_connection(struct server *server, struct tm_pool *scratch, struct connection *connection)
{
    uint8_t answer[64];
    size_t missing = sizeof connection->greeting - connection->received;
    ssize_t got = missing ? read(connection->fd, (uint8_t *)&connection->greeting + connection->received, missing)
                          : read(connection->fd, answer, sizeof answer);
    if (got <= 0) {
        close(connection->fd);
        connection->fd = -1;
    } else if (missing) {
        connection->received += (size_t)got;
        if ((size_t)got == missing)
            greet(server, scratch, connection);
    }
}

/* Both a byte and the end of the channel release the chosen runtime. */
static void read_channel(struct server *server)
{
    char byte;
    server->is_alone = read(CHANNEL_FD, &byte, 1) <= 0;
    server->is_released = true;
    TM_EACH(struct connection, connection, &server->connections)
        if (connection->is_held)
            resume(server, connection);
}

static void serve_once(struct server *server, struct tm_pool *scratch)
{
    enum { CHANNEL, LISTENER, FIRST_CONNECTION };
    size_t count = server->connections.count;
    struct pollfd *polled = TM_ARRAY(scratch, struct pollfd, FIRST_CONNECTION + count);
    polled[CHANNEL] = (struct pollfd){.fd = server->is_alone ? -1 : CHANNEL_FD, .events = POLLIN};
    polled[LISTENER] = (struct pollfd){.fd = LISTENER_FD, .events = POLLIN};
    for (size_t i = 0; i < count; i++)
        polled[FIRST_CONNECTION + i] = (struct pollfd){.fd = server->connections.at[i].fd, .events = POLLIN};
    poll(polled, FIRST_CONNECTION + count, server->is_alone && !count ? CHECK_MS : -1);

    server->connections.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct connection connection = server->connections.at[i];
        if (polled[FIRST_CONNECTION + i].revents)
            read_connection(server, scratch, &connection);
        if (connection.fd >= 0)
            server->connections.at[server->connections.count++] = connection;
    }
    if (polled[CHANNEL].revents)
        read_channel(server);
    if (polled[LISTENER].revents) {
        int fd = accept4(LISTENER_FD, NULL, NULL, SOCK_NONBLOCK);
        if (fd >= 0)
            TM_PUSH(server->pool, &server->connections, (struct connection){.fd = fd});
        else
            poll(NULL, 0, SECOND_LOOK_MS); /* it is out of descriptors, until a runtime ends */
    }
}

static bool serve(struct tm_pool *pool, void *context, struct tm_error *error)
{
    (void)error;
    struct server *server = context;
    server->pool = pool;
    server->resume_message = tm_resume_message(pool);
    for (bool goes_on = true; goes_on;) {
        struct tm_pool *scratch = tm_pool_child(pool);
        serve_once(server, scratch);
        goes_on = is_needed(server, scratch);
        if (goes_on && server->is_alone)
            shutdown(CHANNEL_FD, SHUT_WR); /* tracemill need not wait for the end */
        tm_pool_destroy(scratch);
    }
    return true;
}

/* It keeps no terminal, pipe, file or folder of tracemill's open, and no signal that is meant for tracemill ends it. */
static void detach(int channel, int listener)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "tm-port-keeper");
    channel = fcntl(channel, F_DUPFD, LISTENER_FD + 1);
    listener = fcntl(listener, F_DUPFD, LISTENER_FD + 1);
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (dup2(nothing, fd) < 0)
            close(fd);
    if (dup2(channel, CHANNEL_FD) < 0 || dup2(listener, LISTENER_FD) < 0 || chdir("/") != 0)
        _exit(EXIT_FAILURE);
    closefrom(LISTENER_FD + 1);
}

/* Runs in a child of tracemill, which ends at once and leaves the keeper an orphan. */
static _Noreturn void fork_keeper(const struct tm_keeper *keeper, int channel, const struct tm_running *command)
{
    detach(channel, keeper->listener);
    struct tm_pool *pool = tm_pool_create(SIZE_MAX);
    pid_t pid = pool ? fork() : -1;
    if (pid != 0)
        _exit(pid < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
    struct server server = {.port = keeper->port, .command = *command, .user = *command};
    struct tm_error unheard;
    tm_pool_try(pool, serve, &server, &unheard);
    remove_port(keeper->port);
    _exit(EXIT_SUCCESS);
}

bool tm_fail_to_fork(int cause, struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                   "cannot start a process: %s; check the limits on processes and open files", strerror(cause));
}

bool tm_keeper_start(struct tm_keeper *keeper, const struct tm_running *command, struct tm_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return tm_fail_to_fork(errno, error);
    pid_t child = fork();
    if (child == 0)
        fork_keeper(keeper, ends[1], command);
    int cause = child < 0 ? errno : EAGAIN, status = 0;
    close(ends[1]);
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0) {
        close(ends[0]);
        return tm_fail_to_fork(cause, error);
    }
    close(keeper->listener);
    keeper->listener = -1;
    keeper->channel = ends[0];
    return true;
}

/* The variable cannot hold every path, and an address is short. */
static const char *parent_folder(void)
{
    const char *folder = tm_temporary_folder();
    bool fits = strlen(folder) + sizeof FOLDER_PATTERN PORT_NAME <= sizeof((struct sockaddr_un){0}).sun_path;
    return fits && *folder == '/' && !strpbrk(folder, ",;") ? folder : "/tmp";
}

static bool fail_to_listen(int cause, struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                   "cannot make a socket in %s: %s; set TMPDIR to a folder that may be written", parent_folder(),
                   strerror(cause));
}

/* Nobody else can list or change the folder. All may connect, since a program that has changed its user would
 * otherwise wait for ever. */
bool tm_keeper_listen(struct tm_pool *pool, struct tm_keeper *keeper, struct tm_error *error)
{
    char *folder = (char *)tm_format(pool, "%s" FOLDER_PATTERN, parent_folder());
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    *keeper = (struct tm_keeper){.listener = -1, .channel = -1};
    if (!mkdtemp(folder))
        return fail_to_listen(errno, error);
    keeper->port = tm_format(pool, "%s" PORT_NAME, folder);
    memcpy(address.sun_path, keeper->port, strlen(keeper->port) + 1);
    keeper->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (keeper->listener >= 0 && bind(keeper->listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(keeper->listener, SOMAXCONN) == 0 && chmod(keeper->port, 0666) == 0 && chmod(folder, 0711) == 0)
        return true;
    int cause = errno;
    tm_keeper_leave(keeper);
    return fail_to_listen(cause, error);
}

void tm_keeper_release(const struct tm_keeper *keeper)
{
    send(keeper->channel, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void tm_keeper_leave(struct tm_keeper *keeper)
{
    if (keeper->listener >= 0)
        close(keeper->listener);
    if (keeper->channel < 0) {
        remove_port(keeper->port);
        return;
    }
    shutdown(keeper->channel, SHUT_WR);
    poll(&(struct pollfd){.fd = keeper->channel, .events = POLLRDHUP}, 1, LONGEST_LEAVING_MS);
    close(keeper->channel);
}
