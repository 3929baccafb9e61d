/* advice.h: why a trace lacks a profile, and how to record it. `name` is the profile's as the user gave it. */
#pragma once

#include "profiles/kinds.h"
#include "record/recipes.h"

/* A command line, for the system that this trace comes from. */
const char *tm_recording_advice(const struct tm_profile_context *context, const struct tm_profile_kind *kind,
                                const char *name);
/* The providers, as dotnet-trace takes them. NULL for an event whose name does not tell them. */
const char *tm_profile_providers(struct tm_pool *pool, const struct tm_profile_kind *kind, const char *name);

void tm_explain_no_default(const struct tm_profile_context *context, struct tm_error *error);
/* `empty` is what the kind's builder made of the selection. */
void tm_explain_empty_profile(const struct tm_profile_context *context, const struct tm_selection *selection,
                              const struct tm_profile *empty, struct tm_error *error);
