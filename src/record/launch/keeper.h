/* keeper.h: the diagnostic port of a launched command, and the process that answers on it.
 *
 * A runtime that finds a port in DOTNET_DiagnosticPorts connects to it, and waits at its start until it is resumed
 * there. All that the command starts inherits the variable, and may outlive tracemill. So the port is kept by a process
 * of its own, which is no child of tracemill's and ends when no process has the variable any more. It holds the one
 * runtime that is to be recorded until it is told to let go, or tracemill is gone, and resumes all others at once. */
#pragma once

#include "record/process.h"

#define TM_PORTS_VARIABLE "DOTNET_DiagnosticPorts"

struct tm_keeper {
    const char *port; /* the path of the socket */
    int listener;     /* until the keeper has started */
    int channel;      /* to the keeper, or -1. It gives one tm_arrival for each read */
};

enum tm_arrival_kind {
    TM_ARRIVAL_CHOSEN,   /* it is held */
    TM_ARRIVAL_SDK_TOOL, /* it was passed over */
    TM_ARRIVAL_LATER,    /* a program that came after the chosen one, and is no descendant of it */
    TM_ARRIVAL_KINDS,
};

/* The keeper reports the first runtime of each kind. */
struct tm_arrival {
    uint64_t pid;
    enum tm_arrival_kind kind;
    char command_line[116];
};

/* Makes the port, in a folder of its own. Call tm_keeper_leave if this succeeds. */
bool tm_keeper_listen(struct tm_pool *pool, struct tm_keeper *keeper, struct tm_error *error);
bool tm_keeper_start(struct tm_keeper *keeper, const struct tm_running *command, struct tm_error *error);
/* Resumes the chosen runtime. If there is none yet, none will be held. */
void tm_keeper_release(const struct tm_keeper *keeper);
/* Leaves the keeper to itself. If no process needs the port, its folder is gone when this returns. */
void tm_keeper_leave(struct tm_keeper *keeper);

/* Whether a process was started with `port` in its environment. */
bool tm_has_port(struct tm_pool *pool, uint64_t pid, const char *port);
/* The oldest process that has `port`, or the command itself. False if none is left. */
bool tm_find_port_user(struct tm_pool *pool, const char *port, const struct tm_running *command,
                       struct tm_running *user);
/* Puts an errno of starting a process, and its remedy, into `error`. Returns false. */
bool tm_fail_to_fork(int cause, struct tm_error *error);
