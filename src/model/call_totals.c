#include "model/call_totals.h"

#include "base/number.h"

void tm_add_call_figures(struct tm_call_figures *sum, struct tm_call_figures part)
{
    sum->count += part.count;
    sum->time = tm_add(sum->time, part.time);
    sum->longest = TM_MAX(sum->longest, part.longest);
    sum->own_time = tm_add(sum->own_time, part.own_time);
    sum->slow_time = tm_add(sum->slow_time, part.slow_time);
    sum->slow_count += part.slow_count;
    sum->requests += part.requests;
}
