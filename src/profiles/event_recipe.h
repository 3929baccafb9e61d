/* event_recipe.h: how to record the events that the pattern of an `event:` profile matches. */
#pragma once

#include "profiles/context.h"

/* The provider with its keywords and level, as dotnet-trace takes it. NULL if the pattern does not tell which. */
const char *tm_event_providers(struct tm_pool *pool, const char *pattern);
/* What the user can do where that gives NULL. */
#define TM_UNCLEAR_EVENT_ADVICE \
    "check the event's name and give its provider in full, as in event:My-Source/NAME, or record with --providers " \
    "NAME:KEYWORDS:LEVEL"

/* A command line, for the system of this trace, whose providers resolve a glob or a name in another case. */
const char *tm_event_recording_advice(const struct tm_profile_context *context, const char *pattern);
