/* unused_events.h: the frequent events that share a keyword with those of a recipe, and that no answer reads. */
#pragma once

#include "record/providers.h"

/* None for most providers. */
struct tm_event_ids tm_unused_events(const char *provider);
