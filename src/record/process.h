/* process.h: what /proc says of a running process. */
#pragma once

#include "base/vec.h"

/* Its id and its start time make the name of a runtime's socket. */
struct tm_running {
    uint64_t pid;        /* as tracemill sees it */
    uint64_t own_pid;    /* as the process sees it, which differs in a container */
    uint64_t start_time; /* in clock ticks since boot */
    uint64_t parent;     /* 0 if it has none in sight */
    bool is_stopped;     /* by a signal or a debugger */
};
typedef TM_VEC(struct tm_running) tm_running_list;

/* False if there is no such process, or it has exited. */
bool tm_running_find(struct tm_pool *pool, uint64_t pid, struct tm_running *process);
/* All that tracemill can see, by id. */
tm_running_list tm_running_all(struct tm_pool *pool);
/* Nanoseconds since it started. */
int64_t tm_running_age(const struct tm_running *process);
/* Whether `pid` is `ancestor`, its child, or a child of such a process. */
bool tm_running_descends_from(struct tm_pool *pool, uint64_t pid, uint64_t ancestor);
/* The id that the runtime's events have for the thread that tracemill and its kernel samples know as `tid`. The two
 * differ in a container. 0 if the thread has exited. */
uint64_t tm_running_own_tid(struct tm_pool *pool, uint64_t pid, uint64_t tid);

/* The path of `name` in the process's folder of /proc. */
const char *tm_running_path(struct tm_pool *pool, uint64_t pid, const char *name);
/* The start of such a file as one line, with spaces for its zeros. NULL if it cannot be read. */
const char *tm_running_line(struct tm_pool *pool, uint64_t pid, const char *name);
/* The words of its command line. None if they cannot be read. */
tm_strings tm_running_words(struct tm_pool *pool, uint64_t pid);
/* A variable of the environment that it started with. NULL if that lacks it, or cannot be read. */
const char *tm_running_variable(struct tm_pool *pool, uint64_t pid, const char *name);
/* The kernel's table of the Unix sockets that are open in its network namespace. The line of one that is bound ends
 * in its path. NULL if it cannot be read. */
const char *tm_running_sockets(struct tm_pool *pool, uint64_t pid);
