#include "model/sample_types.h"

#include <string.h>

static const struct tm_sample_type types[] = {
    {.name = "alloc_objects"},
    {.name = "alloc_space"},
    {.name = "collections", .ends_in_event = true},
    {.name = "contentions", .ends_in_event = true},
    {.name = "cpu"},
    {.name = "delay", .is_delay = true, .is_ambiguous = true},
    {.name = "events"},
    {.name = "exceptions", .ends_in_event = true},
    {.name = "intervals", .is_ambiguous = true},
    {.name = "inuse_objects"},
    {.name = "inuse_space"},
    {.name = "latency"},
    {.name = "pause"},
    {.name = "samples", .is_ambiguous = true},
    {.name = "waits", .ends_in_event = true},
    {.name = "wall", .is_uneven = true},
    {0},
};

const struct tm_sample_type *tm_sample_type_named(const char *name)
{
    const struct tm_sample_type *type = types;
    while (type->name && strcmp(type->name, name) != 0)
        type++;
    return type;
}
