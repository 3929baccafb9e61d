/* listener.h: takes every event of a pass and decodes its fields, as `events` does. */
#pragma once

#include "topics/events/collect.h"

struct tm_listing *listener_create(struct tm_pool *pool);
