#include "record/launch.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/time_units.h"
#include "record/ipc.h"
#include "record/launch/keeper.h"
#include "record/launch/sdk.h"
#include "record/ports.h"
#include "record/stop_signals.h"

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127 }; /* a shell's exit codes */
enum { WAIT_MS = 20, SEARCH_EVERY_MS = 500, BACKGROUND_START_MS = 3000 };

struct tm_launch {
    struct tm_pool *pool;
    const char *name;
    struct tm_keeper keeper;
    pid_t pid; /* 0 until the fork */
    struct tm_running command;
    int gate; /* a byte on it lets the command run, and the cause of a failed exec comes back. -1 after that */
    bool is_reaped;
    int status;
    int64_t next_search, ended_at;
    struct tm_arrival arrivals[TM_ARRIVAL_KINDS]; /* with the id 0 if none has come */
    bool has_missed_start;
};

static struct {
    sigset_t blocked, ignored;
    struct rlimit open_files;
} inherited;

void tm_launch_remember_inheritance(void)
{
    sigprocmask(SIG_SETMASK, NULL, &inherited.blocked);
    sigemptyset(&inherited.ignored);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&inherited.ignored, number);
    }
    getrlimit(RLIMIT_NOFILE, &inherited.open_files);
}

static void restore_inheritance(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, sigismember(&inherited.ignored, number) == 1 ? SIG_IGN : SIG_DFL);
    setrlimit(RLIMIT_NOFILE, &inherited.open_files);
    sigprocmask(SIG_SETMASK, &inherited.blocked, NULL);
}

static _Noreturn void become_command(int gate, char *const *words, char *const *variables)
{
    char byte;
    if (read(gate, &byte, 1) != 1)
        _exit(CANNOT_EXECUTE);
    restore_inheritance();
    execvpe(words[0], words, variables);
    int cause = errno;
    send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(cause == ENOENT ? NOT_FOUND : CANNOT_EXECUTE);
}

/* A setting of the runtime, under either of its prefixes. `*variable` becomes the name that has it. */
static const char *setting(struct tm_pool *pool, const char *name, const char **variable)
{
    *variable = tm_format(pool, "DOTNET_%s", name);
    if (!getenv(*variable))
        *variable = tm_format(pool, "COMPlus_%s", name);
    return getenv(*variable);
}

static bool check_diagnostics_are_on(struct tm_pool *pool, struct tm_error *error)
{
    static const char *const names[] = {"EnableDiagnostics", "EnableDiagnostics_IPC"};
    for (size_t i = 0; i < TM_COUNT(names); i++) {
        const char *variable, *value = setting(pool, names[i], &variable);
        if (value && strcmp(value, "0") == 0)
            return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                           "%s=0 turns off the socket that recording needs, so the command was not run; put %s=1 "
                           "before `tracemill record`",
                           variable, variable);
    }
    return true;
}

/* Our port comes after those that the user has named. */
static char *const *variables_with(struct tm_pool *pool, const char *port)
{
    tm_strings variables = {0};
    for (char **each = environ; *each; each++)
        if (!tm_starts_with(*each, TM_PORTS_VARIABLE "="))
            TM_PUSH(pool, &variables, *each);
    const char *variable, *others = setting(pool, "DiagnosticPorts", &variable);
    const char *before = others && *others ? tm_format(pool, "%s;", others) : "";
    TM_PUSH(pool, &variables, tm_format(pool, TM_PORTS_VARIABLE "=%s%s", before, port));
    TM_PUSH(pool, &variables, NULL);
    return (char *const *)variables.at;
}

static void reap(struct tm_launch *launch)
{
    if (!launch->is_reaped)
        launch->is_reaped = waitpid(launch->pid, &launch->status, 0) == launch->pid;
}

static void close_gate(struct tm_launch *launch)
{
    close(launch->gate);
    launch->gate = -1;
}

static void cancel_unless_run(struct tm_launch *launch)
{
    if (launch->gate < 0)
        return;
    close_gate(launch);
    if (launch->pid)
        reap(launch);
}

static void leave(void *context)
{
    struct tm_launch *launch = context;
    cancel_unless_run(launch);
    tm_keeper_leave(&launch->keeper);
}

static bool fork_command(struct tm_launch *launch, const tm_strings *words, struct tm_error *error)
{
    char **list = TM_ARRAY(launch->pool, char *, words->count + 1);
    memcpy((void *)list, (const void *)words->at, words->count * sizeof *list);
    char *const *variables = variables_with(launch->pool, launch->keeper.port);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return tm_fail_to_fork(errno, error);
    launch->gate = ends[0];
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, the kernel discards the status */
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        become_command(ends[1], list, variables);
    }
    bool has_forked = pid > 0 || tm_fail_to_fork(errno, error);
    close(ends[1]);
    launch->pid = TM_MAX(pid, 0);
    return has_forked;
}

struct tm_launch *tm_launch_prepare(struct tm_pool *pool, const tm_strings *words, struct tm_error *error)
{
    struct tm_launch *launch = TM_NEW(pool, struct tm_launch);
    *launch = (struct tm_launch){.pool = pool, .name = words->at[0], .gate = -1};
    if (!check_diagnostics_are_on(pool, error) || !tm_keeper_listen(pool, &launch->keeper, error))
        return NULL;
    tm_pool_defer(pool, leave, launch);
    if (!fork_command(launch, words, error))
        return NULL;
    if (!tm_running_find(pool, tm_launch_pid(launch), &launch->command) ||
        launch->command.parent != (uint64_t)getpid()) {
        tm_error_set(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                     "/proc does not show this namespace's processes; mount it with `mount -t proc proc /proc`");
        return NULL;
    }
    return tm_keeper_start(&launch->keeper, &launch->command, error) ? launch : NULL;
}

uint64_t tm_launch_pid(const struct tm_launch *launch)
{
    return (uint64_t)launch->pid;
}

static const char *advice_to_run(const struct tm_launch *launch, int cause)
{
    if (tm_ends_with(launch->name, ".dll"))
        return tm_format(launch->pool, "write `-- dotnet %s`", launch->name);
    if (cause == ENOENT && !strchr(launch->name, '/') && access(launch->name, F_OK) == 0)
        return tm_format(launch->pool, "write `-- ./%s`", launch->name);
    return cause == ENOENT ? "check its name, and PATH" : "check that it is a program, and may be executed";
}

bool tm_launch_run(struct tm_launch *launch, struct tm_error *error)
{
    int cause = 0;
    send(launch->gate, "", 1, MSG_NOSIGNAL);
    bool has_failed = recv(launch->gate, &cause, sizeof cause, MSG_WAITALL) == sizeof cause;
    close_gate(launch);
    launch->next_search = tm_monotonic_now() + SEARCH_EVERY_MS * TM_MILLISECOND;
    return !has_failed || tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "cannot be run: %s; %s", strerror(cause),
                                  advice_to_run(launch, cause));
}

bool tm_launch_has_ended(const struct tm_launch *launch)
{
    siginfo_t end = {0};
    return launch->is_reaped || waitid(P_PID, (id_t)launch->pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid;
}

/* False if the keeper is gone. */
static bool take_arrivals(struct tm_launch *launch)
{
    struct tm_arrival arrival;
    ssize_t got;
    while ((got = recv(launch->keeper.channel, &arrival, sizeof arrival, MSG_DONTWAIT)) == sizeof arrival)
        launch->arrivals[arrival.kind] = arrival;
    return got != 0;
}

static bool sees_port(const struct tm_launch *launch, struct tm_pool *scratch, uint64_t pid)
{
    const char *from_its_root = tm_running_path(scratch, pid, tm_format(scratch, "root%s", launch->keeper.port));
    return access(from_its_root, F_OK) == 0 || errno != ENOENT;
}

/* A program that will never come to our port is found by its own socket. Its wrapper has cleared the environment, as
 * sudo does, or has hidden the port's folder. 0 if there is none. */
static uint64_t search_for_stray_runtime(struct tm_launch *launch)
{
    if (tm_monotonic_now() < launch->next_search)
        return 0;
    uint64_t found = 0;
    struct tm_pool *scratch = tm_pool_child(launch->pool);
    tm_diagnostic_ports ports = tm_find_ports(scratch);
    TM_EACH(const struct tm_diagnostic_port, port, &ports) {
        if (found || !tm_running_descends_from(scratch, port->pid, tm_launch_pid(launch)))
            continue;
        bool will_come = tm_has_port(scratch, port->pid, launch->keeper.port) && sees_port(launch, scratch, port->pid);
        tm_strings words = tm_running_words(scratch, port->pid); /* none if it has ended meanwhile */
        if (!will_come && words.count && tm_program_kind_of(&words) == TM_PROGRAM_OWN)
            found = port->pid;
    }
    tm_pool_destroy(scratch);
    launch->next_search = tm_monotonic_now() + SEARCH_EVERY_MS * TM_MILLISECOND;
    return found;
}

/* A wrapper may end before the program that it has put in the background has got as far as its runtime. */
static bool may_yet_start_a_runtime(struct tm_launch *launch)
{
    if (!tm_launch_has_ended(launch))
        return true;
    if (!launch->ended_at)
        launch->ended_at = tm_monotonic_now();
    struct tm_pool *scratch = tm_pool_child(launch->pool);
    struct tm_running user;
    bool has_left_something = tm_find_port_user(scratch, launch->keeper.port, &launch->command, &user);
    tm_pool_destroy(scratch);
    return has_left_something && tm_monotonic_now() - launch->ended_at < BACKGROUND_START_MS * TM_MILLISECOND;
}

static void explain_absence(const struct tm_launch *launch, struct tm_error *error)
{
    const struct tm_arrival *tool = &launch->arrivals[TM_ARRIVAL_SDK_TOOL];
    if (tool->pid)
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                     "ended without starting a .NET program other than the SDK (%s), so nothing was recorded; build "
                     "the program, and put its own path after `--`",
                     tool->command_line);
    else
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                     "ended without starting a .NET runtime that could be reached, so nothing was recorded. Put the "
                     ".NET program itself after `--`, with no DOTNET_EnableDiagnostics=0; publish a Native AOT one "
                     "with -p:EventSourceSupport=true; or record any program with `perf record -g`");
}

/* The runtime has read the variable by now. Without our port, even those of its children start that cannot reach the
 * keeper, as in a sandbox. The keeper serves a wrapper's children, and those that native code starts. */
static void take_back_port(struct tm_launch *launch, const struct tm_target *target)
{
    const char *ports = tm_running_variable(launch->pool, target->pid, TM_PORTS_VARIABLE);
    if (!ports)
        return;
    tm_strings all = {0};
    tm_split(launch->pool, ports, ';', &all);
    struct tm_text others = {.pool = launch->pool};
    TM_EACH(const char *, port, &all)
        if (strcmp(*port, launch->keeper.port) != 0)
            tm_putf(&others, "%s%s", others.size ? ";" : "", *port);
    tm_set_runtime_variable(launch->pool, target->socket, TM_PORTS_VARIABLE, tm_text_string(&others));
}

static enum tm_launch_state take_target(struct tm_launch *launch, uint64_t pid, struct tm_target *target,
                                        struct tm_error *error)
{
    if (!tm_target_of_pid(launch->pool, pid, target, error)) {
        tm_keeper_release(&launch->keeper);
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                     "its runtime (process %" PRIu64 ") has ended or made no diagnostics socket, so nothing was "
                     "recorded; set TMPDIR to a short path that it may write, such as /tmp",
                     pid);
        return TM_LAUNCH_FAILED;
    }
    take_back_port(launch, target);
    target->keeper = &launch->keeper;
    return TM_LAUNCH_FOUND;
}

/* A runtime that cannot see our port waits for it without end. It has run none of its program yet. */
static enum tm_launch_state take_stray_target(struct tm_launch *launch, uint64_t pid, struct tm_target *target,
                                              struct tm_error *error)
{
    if (!tm_has_port(launch->pool, pid, launch->keeper.port)) {
        launch->has_missed_start = true;
        return take_target(launch, pid, target, error);
    }
    kill((pid_t)pid, SIGKILL);
    tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                 "hides %s from its runtime, which was ended before the program began; set TMPDIR to a folder that "
                 "both see, or start the program yourself and run `tracemill record PID`",
                 launch->keeper.port);
    return TM_LAUNCH_FAILED;
}

enum tm_launch_state tm_launch_poll(struct tm_launch *launch, int milliseconds, struct tm_target *target,
                                    struct tm_error *error)
{
    poll(&(struct pollfd){.fd = launch->keeper.channel, .events = POLLIN}, 1, milliseconds);
    if (!take_arrivals(launch)) {
        tm_error_set(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                     "tm-port-keeper, which resumes its runtimes, was killed; end the command, and record it again");
        return TM_LAUNCH_FAILED;
    }
    uint64_t chosen = launch->arrivals[TM_ARRIVAL_CHOSEN].pid;
    if (chosen)
        return take_target(launch, chosen, target, error);
    uint64_t stray = search_for_stray_runtime(launch);
    if (stray)
        return take_stray_target(launch, stray, target, error);
    if (may_yet_start_a_runtime(launch))
        return TM_LAUNCH_STARTING;
    explain_absence(launch, error);
    return TM_LAUNCH_FAILED;
}

/* The terminal sends its keys to the whole group, and its hangup to the leader of the session alone. */
void tm_launch_pass_signal(const struct tm_launch *launch, const struct signalfd_siginfo *caught)
{
    bool is_leaders_hangup = caught->ssi_signo == SIGHUP && getsid(0) == getpid();
    bool came_to_both = caught->ssi_code == SI_KERNEL && !is_leaders_hangup && getpgid(launch->pid) == getpgrp();
    if (!came_to_both && !launch->is_reaped)
        kill(launch->pid, (int)caught->ssi_signo);
}

static void warn_of_choice(const struct tm_launch *launch, struct tm_notes *notes)
{
    const struct tm_arrival *chosen = &launch->arrivals[TM_ARRIVAL_CHOSEN];
    const struct tm_arrival *later = &launch->arrivals[TM_ARRIVAL_LATER];
    if (launch->has_missed_start)
        tm_warn(notes, "the program's start is missing, since the command did not pass " TM_PORTS_VARIABLE " on to "
                       "it; put `tracemill record --` directly before the program");
    else if (chosen->pid && later->pid)
        tm_warn(notes,
                "only the first .NET program (%s) was recorded; for another (%s), put `tracemill record --` "
                "directly before it",
                chosen->command_line, later->command_line);
}

int tm_launch_wait(struct tm_launch *launch, int signals, struct tm_notes *notes)
{
    cancel_unless_run(launch);
    tm_keeper_release(&launch->keeper);
    while (!tm_launch_has_ended(launch)) {
        struct signalfd_siginfo caught;
        if (poll(&(struct pollfd){.fd = signals, .events = POLLIN}, 1, WAIT_MS) > 0 &&
            read(signals, &caught, sizeof caught) == sizeof caught)
            tm_launch_pass_signal(launch, &caught);
    }
    reap(launch);
    take_arrivals(launch);
    warn_of_choice(launch, notes);
    return launch->status;
}

int tm_launch_pass_status(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    prctl(PR_SET_DUMPABLE, 0); /* a core of tracemill's could replace the command's */
    tm_die_of_signal(WTERMSIG(status));
}
