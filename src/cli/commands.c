#include "cli/commands.h"

#define OF_A_TRACE (TM_READS | TM_FILTERS)
#define OF_STACKS (OF_A_TRACE | TM_NAMES | TM_STACKS | TM_REPORTS)
#define OF_A_PROFILE (OF_STACKS | TM_PROFILE)

const struct tm_command tm_commands[] = {
    {"convert", "[TRACE]", "write one trace as a profile or a table of collections",
     "tracemill convert app.nettrace -f folded -o - | flamegraph.pl > cpu.svg", 0, 1,
     OF_A_TRACE | TM_NAMES | TM_PROFILE | TM_WRITES | TM_GC_FILTERS, tm_run_convert},
    {"info", "TRACE", "show what a trace holds, and which profiles it can give", "tracemill info app.nettrace", 1, 1,
     OF_A_TRACE | TM_REPORTS | TM_INFO, tm_run_info},
    {"top", "TRACE", "show the heaviest functions, types and stacks of a profile",
     "tracemill top app.nettrace -p alloc --own Shop", 1, 1, OF_A_PROFILE | TM_RANKS | TM_OWN | TM_TOP, tm_run_top},
    {"tree", "TRACE", "show the call tree of a profile, or its inverse",
     "tracemill tree app.nettrace --callers --min-percent 5", 1, 1, OF_A_PROFILE | TM_TREE, tm_run_tree},
    {"lines", "TRACE --focus FUNCTION", "show the weight of each source line of a function",
     "tracemill lines app.nettrace --focus Checkout --symbols bin/Release --source src", 1, 1, OF_A_PROFILE | TM_LINES,
     tm_run_lines},
    {"threads", "TRACE", "show which threads are busy, with what, and whether the pool is starved",
     "tracemill threads app.nettrace --own Shop", 1, 1, OF_STACKS | TM_RANKS | TM_OWN, tm_run_threads},
    {"samples", "TRACE", "compare managed and external samples, to see what cpu leaves out",
     "tracemill samples app.nettrace", 1, 1, OF_STACKS | TM_RANKS | TM_OWN, tm_run_samples},
    {"gc", "TRACE", "summarise garbage collections, and say what to do about them",
     "tracemill gc app.nettrace --list --generation 2 --min-pause 10ms", 1, 1,
     OF_A_TRACE | TM_NAMES | TM_REPORTS | TM_GC_FILTERS | TM_GC, tm_run_gc},
    {"suspensions", "TRACE", "show slow suspensions, and what other threads did meanwhile",
     "tracemill suspensions app.nettrace --min 2ms", 1, 1,
     OF_A_TRACE | TM_NAMES | TM_REPORTS | TM_RANKS | TM_SUSPENSIONS, tm_run_suspensions},
    {"jit", "TRACE", "show the methods compiled, and the time that took", "tracemill jit app.nettrace -n 20", 1, 1,
     OF_A_TRACE | TM_NAMES | TM_REPORTS | TM_RANKS, tm_run_jit},
    {"events", "TRACE", "count events, or print them with their fields",
     "tracemill events app.nettrace --match 'Shop-Checkout/Request*' -f csv", 1, 1,
     OF_A_TRACE | TM_NAMES | TM_REPORTS | TM_ROWS | TM_EVENTS, tm_run_events},
    {"report", "TRACE topN", "print the top functions by wall time, as dotnet-trace does",
     "tracemill report app.nettrace topN -n 10 --inclusive", 2, 2, OF_STACKS | TM_RANKS | TM_TOP_N, tm_run_report},
    {"batch", "INPUT... -o DIR", "convert folders and archives of traces, and resume where it stopped",
     "tracemill batch traces/ -o profiles/ -f pprof,gc-csv --merge", 0, SIZE_MAX,
     OF_A_TRACE | TM_NAMES | TM_SHAPES | TM_STACKS | TM_GC_FILTERS | TM_LISTS | TM_BATCHES, tm_run_batch},
    {"merge", "FILE... -o OUT", "add up traces, pprof and folded files into one profile",
     "tracemill merge monday.nettrace tuesday.pb.gz -p cpu -o week.pb.gz", 0, SIZE_MAX,
     OF_A_TRACE | TM_NAMES | TM_PROFILE | TM_WRITES | TM_LISTS, tm_run_merge},
    {0},
};
