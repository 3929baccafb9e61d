#include "cli/commands.h"

#define OF_A_TRACE (TM_READS | TM_FILTERS)
#define OF_A_PROFILE (OF_A_TRACE | TM_NAMES | TM_PROFILE | TM_REPORTS)

const struct tm_command tm_commands[] = {
    {"convert", "[TRACE]", "write one trace as a profile or a table of collections",
     "tracemill convert app.nettrace -f folded -o - | flamegraph.pl > cpu.svg", 0, 1,
     OF_A_TRACE | TM_NAMES | TM_PROFILE | TM_WRITES, tm_run_convert},
    {"info", "TRACE", "show what a trace holds, and which profiles it can give", "tracemill info app.nettrace", 1, 1,
     OF_A_TRACE | TM_REPORTS | TM_INFO, tm_run_info},
    {"lines", "TRACE --focus FUNCTION", "show the weight of each source line of a function",
     "tracemill lines app.nettrace --focus Checkout --symbols bin/Release --source src", 1, 1, OF_A_PROFILE | TM_LINES,
     tm_run_lines},
    {"batch", "INPUT... -o DIR", "convert folders and archives of traces, and resume where it stopped",
     "tracemill batch traces/ -o profiles/ -f pprof,gc-csv --merge", 0, SIZE_MAX,
     OF_A_TRACE | TM_NAMES | TM_SHAPES | TM_LISTS | TM_BATCHES, tm_run_batch},
    {"merge", "FILE... -o OUT", "add up traces, pprof and folded files into one profile",
     "tracemill merge monday.nettrace tuesday.pb.gz -p cpu -o week.pb.gz", 0, SIZE_MAX,
     OF_A_TRACE | TM_NAMES | TM_PROFILE | TM_WRITES | TM_LISTS, tm_run_merge},
    {0},
};
