/* locks.h: the builders of `contention` and `lock-holders`, which weigh the same waits from their two sides. */
#pragma once

#include "event/catalog.h"
#include "profiles/context.h"

/* The keywords include threading, whose events give the managed ids of new threads. */
#define TM_LOCK_HOLDER_EVENTS TM_RUNTIME_PROVIDER ":0x14018:4"
#define TM_LOCK_HOLDER_PROVIDERS TM_SAMPLER_PROVIDER "," TM_LOCK_HOLDER_EVENTS

/* What records the holders. Both builders advise it where those are unknown. */
#define TM_LOCK_HOLDER_RECIPE \
    { \
        .providers = TM_LOCK_HOLDER_PROVIDERS, .with_etw = "PerfView collect", \
        .with_linux = "dotnet-trace collect-linux -p PID --profile cpu-sampling --providers " TM_LOCK_HOLDER_EVENTS \
    }

/* With details, and after a pass with TM_NEED_LOCK_HOLDERS, each sample has TM_HOLDER_LABEL. */
struct tm_profile *tm_build_contention(const struct tm_profile_context *context, const struct tm_selection *selection,
                                       struct tm_error *error);

bool tm_has_lock_holders(const struct tm_profile_context *context, const struct tm_selection *selection);
/* The profile has no timelines, since the waits for one holder overlap. */
struct tm_profile *tm_build_lock_holders(const struct tm_profile_context *context, const struct tm_selection *selection,
                                         struct tm_error *error);
