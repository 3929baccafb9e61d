/* sample_types.h: what the name of a profile's column says of its samples. The name is the key, since it is all that an
 * imported pprof file has. */
#pragma once

#include <stdbool.h>

struct tm_sample_type {
    const char *name;
    bool ends_in_event; /* each stack ends in the runtime's way of raising the event that is counted */
    bool is_delay;      /* time spent blocked, which whole stacks explain better than functions do */
    bool is_ambiguous;  /* kinds that have nothing else in common have it, so it does not say what was measured */
    bool is_uneven;     /* its samples stand for unequal times, so a count of them misleads */
};

/* Every column of a kind of profile has an entry. Any other name gives one with no name and no properties. */
const struct tm_sample_type *tm_sample_type_named(const char *name);
