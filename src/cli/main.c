#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/background.h"
#include "base/heap.h"
#include "cli/call.h"
#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/needs.h"
#include "io/inputs_read.h"
#include "record/launch.h"

struct invocation {
    int count;
    char **words;
    struct tm_call call;
};

static const struct tm_command *find_command(struct tm_pool *pool, const char *name, struct tm_error *error)
{
    struct tm_text names = {.pool = pool};
    for (size_t i = 0; tm_commands[i]; i++) {
        if (strcmp(name, tm_commands[i]->name) == 0)
            return tm_commands[i];
        tm_put_item(&names, tm_commands[i]->name);
    }
    tm_error_set(error, TM_ERROR_USAGE, TM_NO_OFFSET, "there is no command '%s'; the commands are %s", name,
                 tm_text_string(&names));
    return NULL;
}

/* `tracemill TRACE` stands for `tracemill summary TRACE`. A command goes before a file of its name, and a plain word
 * that names no file is a mistyped command. */
static bool starts_with_input(const char *word)
{
    for (size_t i = 0; tm_commands[i]; i++)
        if (strcmp(word, tm_commands[i]->name) == 0)
            return false;
    return strcmp(word, "-") == 0 || (*word != '-' && strpbrk(word, "./")) || access(word, F_OK) == 0;
}

static bool print_help(struct tm_pool *pool, const struct tm_command *command, bool version, struct tm_error *error)
{
    struct tm_sink *sink = tm_sink_open(pool, "-", TM_PACK_NONE, error);
    if (!sink)
        return false;
    if (version)
        tm_put(tm_sink_text(sink), "tracemill " TM_VERSION "\n");
    else if (command)
        tm_put_command_help(tm_sink_text(sink), command);
    else
        tm_put_overview(tm_sink_text(sink), tm_command_groups);
    return tm_sink_commit(sink, error);
}

static bool run(struct tm_pool *pool, void *context, struct tm_error *error)
{
    struct invocation *invocation = context;
    struct tm_call *call = &invocation->call;
    call->pool = pool;
    call->commands = tm_commands;
    tm_track_inputs(call->lasting);
    if (invocation->count < 2)
        return tm_fail_usage(error, "name a trace or a command, as in `tracemill app.nettrace`");
    const char *first = invocation->words[1];
    if (strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0)
        return print_help(pool, NULL, true, error);
    bool asks_for_help = strcmp(first, "help") == 0 || strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0;
    if (asks_for_help && invocation->count == 2)
        return print_help(pool, NULL, false, error);
    bool is_bare = !asks_for_help && starts_with_input(first);
    const char *name = asks_for_help ? invocation->words[2] : first;
    const struct tm_command *command = find_command(pool, is_bare ? "summary" : name, error);
    if (!command)
        return false;
    call->command = command;
    if (asks_for_help)
        return print_help(pool, command, false, error);
    int skipped = is_bare ? 1 : 2;
    void *options = tm_parse_command_line(call, invocation->count - skipped, invocation->words + skipped, error);
    if (!options)
        return false;
    if (call->help)
        return print_help(pool, command, false, error);
    if (call->operands.count < command->fewest || call->operands.count > command->most)
        return tm_fail_usage(error, "%s takes %s, and was given %zu names", command->name, command->operands,
                             call->operands.count);
    if (!tm_check_options(call, error))
        return false;
    if (call->max_memory)
        tm_pool_set_limit(pool, call->max_memory);
    return (command->launches || tm_call_check_operands(call, error)) && command->run(call, options, error);
}

/* A process that waits at its start for a recording must not go on waiting for one that was refused. */
static bool resume_operand(struct tm_pool *pool, void *context, struct tm_error *error)
{
    (void)error;
    const struct tm_call *call = context;
    size_t count = call->has_dashes ? call->operands_before_dashes : call->operands.count;
    if (call->command && call->command->attaches && count)
        tm_resume_if_waiting(pool, strtoull(call->operands.at[0], NULL, 10));
    return true;
}

/* Three quarters of the machine's memory: a refusal with a message is better than the kernel's kill. */
static size_t default_memory_limit(void)
{
    long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? (size_t)pages / 4 * 3 * (size_t)sysconf(_SC_PAGESIZE) : SIZE_MAX;
}

/* Each symbol file in use stays open, and a trace of a whole machine can need more than the usual 1,024. */
static void allow_all_open_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

int main(int count, char **words)
{
    tm_launch_remember_inheritance();
    tm_prepare_heap();
    /* Only for the names in archives and the widths of characters. The user's locale changes no output. */
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGXFSZ, SIG_IGN);
    allow_all_open_files();
    struct tm_pool *pool = tm_pool_create(default_memory_limit());
    if (!pool) {
        tm_print_diagnostic(NULL, NULL, "out of memory");
        return TM_EXIT_FAILED;
    }
    tm_pool_allow_threads(pool, tm_usable_processors() > 1);
    struct invocation invocation = {.count = count, .words = words, .call = {.lasting = pool, .notes.pool = pool}};
    struct tm_call *call = &invocation.call;
    struct tm_error error = {0};
    bool done = tm_pool_try(pool, run, &invocation, &error);
    const struct tm_command *command = call->command;
    if (!done && error.kind == TM_ERROR_USAGE)
        tm_error_set(&error, error.kind, error.offset, "%s. See `tracemill %s%s--help`", error.message,
                     command ? command->name : "", command ? " " : "");
    if (!done && call->fails_on_warnings)
        call->quiet = false;
    tm_call_about(call, call->subject);
    if (!done) {
        tm_print_error(call->subject, &error);
        tm_pool_try(pool, resume_operand, call, &(struct tm_error){0});
    }
    tm_pool_destroy(pool);
    if (call->command_status)
        return tm_launch_pass_status(call->command_status);
    if (done)
        return call->status;
    return error.kind == TM_ERROR_USAGE ? TM_EXIT_USAGE : TM_EXIT_FAILED;
}
