#include "cli/commands.h"

#define OF_A_TRACE (TM_READS | TM_FILTERS)

const struct tm_command tm_commands[] = {
    {"convert", "[TRACE]", "write one trace as a profile or a table of collections",
     "tracemill convert app.nettrace -f folded -o - | flamegraph.pl > cpu.svg", 0, 1,
     OF_A_TRACE | TM_NAMES | TM_PROFILE | TM_WRITES, tm_run_convert},
    {"info", "TRACE", "show what a trace holds, and which profiles it can give", "tracemill info app.nettrace", 1, 1,
     OF_A_TRACE | TM_REPORTS, tm_run_info},
    {0},
};
