/* gcdump_lack.c: tells whether a gcdump has the whole heap. No field of the format says so. */
#include "import/gcdump.h"

#include "base/text.h"
#include "record/recipes.h"

/* dotnet-gcdump stops when it has this many nodes, counting objects that it has only seen a reference to. */
enum { NODE_LIMIT = 10000000 };

/* A whole snapshot has a few references to objects that it does not list, such as those outside the collected heap. */
enum { FEWEST_MISSING = 100, MISSING_ONE_IN = 20 };

/* Ends `warning` with the way to a snapshot that has no limit. A gcdump does not tell its system. */
static const char *with_advice(struct tm_pool *pool, const char *warning)
{
    return tm_format(pool,
                     "%s record the heap as events, with a buffer of 100 MB for each million objects: "
                     "`%s --buffersize 2048`, or on Windows and macOS `%s --buffersize 2048 --duration 00:00:30`",
                     warning, tm_recipe_command(pool, TM_RECIPE_HEAP, TM_TOOL_TRACEMILL),
                     tm_providers_command(pool, tm_recipes[TM_RECIPE_HEAP].providers, TM_TOOL_DOTNET_TRACE));
}

struct census {
    size_t objects; /* that the file lists */
    size_t missing; /* that it only refers to */
    double scaled;  /* the objects that the listed ones stand for */
};

static struct census count_objects(const struct tm_heap_graph *graph)
{
    struct census census = {0};
    TM_EACH(const struct tm_heap_node, node, &graph->nodes) {
        const struct tm_heap_type *type = &graph->types.at[node->type];
        if (node->size) {
            census.objects++;
            census.scaled += type->scale;
        } else if (strcmp(type->name, "UNDEFINED") == 0) {
            census.missing++;
        }
    }
    return census;
}

static bool stopped_at_node_limit(const struct tm_heap_graph *graph, struct census census, const char *log)
{
    if (*log)
        return strstr(log, "Exceeded max node count") != NULL;
    return graph->nodes.count >= NODE_LIMIT && census.objects <= NODE_LIMIT;
}

static void admit(struct tm_heap_graph *graph, enum tm_heap_lack lack, struct tm_notes *notes, const char *message)
{
    if (graph->lack == TM_HEAP_WHOLE)
        graph->lack = lack;
    tm_warn_loss(notes, message);
}

void tm_judge_gcdump(struct tm_pool *pool, struct tm_heap_graph *graph, const char *log, struct tm_notes *notes)
{
    struct census census = count_objects(graph);
    if (stopped_at_node_limit(graph, census, log))
        admit(
            graph, TM_HEAP_CAPPED, notes,
            with_advice(
                pool,
                "this snapshot stopped at its tool's limit of ten million objects, so the heap is larger than it shows "
                "and `retained` may be wrong;"));
    else if (strstr(log, "exceeded the maximum number of node"))
        admit(graph, TM_HEAP_CAPPED, notes,
              with_advice(
                  pool, "this snapshot stopped at PerfView's limit of objects, so the heap is larger than it shows and "
                        "`retained` may be wrong; take it again without /MaxNodeCountK, or"));
    else if (census.missing >= FEWEST_MISSING && census.missing > census.objects / MISSING_ONE_IN)
        admit(
            graph, TM_HEAP_LOST, notes,
            with_advice(
                pool,
                tm_format(pool,
                          "this snapshot lists %zu objects and refers to %zu more that it lacks, so the heap is larger "
                          "than it shows and `retained` may be wrong; take it again, or",
                          census.objects, census.missing)));
    if (strstr(log, "Continuing without complete root information"))
        admit(graph, TM_HEAP_LOST, notes,
              "PerfView could not read all roots of this snapshot, so `retained` may call live objects unreachable; "
              "take it again with /Freeze");
    double thousands_with_room = 2 * census.scaled / 1000 + 1;
    if (census.scaled >= (double)census.objects + 1)
        admit(graph, TM_HEAP_THINNED, notes,
              tm_format(
                  pool,
                  "this snapshot was thinned out to %zu of about %.0f objects and is scaled up by type, so its figures "
                  "are estimates and rare types are missing; take it again with PerfView's /MaxDumpCountK=%.0f",
                  census.objects, census.scaled, thousands_with_room));
}
