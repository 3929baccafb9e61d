/* advice.h: how to record a profile that a trace lacks. `name` is the profile's as the user gave it. */
#pragma once

#include "profiles/kinds.h"
#include "record/recipes.h"

/* A command line, for the recorder that made this trace. */
const char *tm_recording_advice(const struct tm_profile_context *context, const struct tm_profile_kind *kind,
                                const char *name);
/* The providers, as dotnet-trace takes them. NULL for an event whose name does not tell them. */
const char *tm_profile_providers(struct tm_pool *pool, const struct tm_profile_kind *kind, const char *name);
