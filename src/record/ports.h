/* ports.h: finds the diagnostics sockets of running processes, without connecting to any.
 * A runtime makes dotnet-diagnostic-PID-START-socket in its TMPDIR, with the id that it sees and its start time. One
 * that is killed leaves the file behind, and in a container its successor has the same id. */
#pragma once

#include "base/vec.h"

struct tm_diagnostic_port {
    uint64_t pid;
    const char *path;
};
typedef TM_VEC(struct tm_diagnostic_port) tm_diagnostic_ports;

/* One for each process that has a socket, by id. */
tm_diagnostic_ports tm_find_ports(struct tm_pool *pool);
/* The id of the process whose socket is at `path`, or 0 if it is out of sight. */
uint64_t tm_find_port_owner(struct tm_pool *pool, const char *path);
/* The path of one process's socket, or NULL. A process that has only just started is given time to make it. */
const char *tm_find_port(struct tm_pool *pool, uint64_t pid, struct tm_error *error);
