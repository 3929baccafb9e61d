/* builder.h: the profile `cpu`. A process with kernel samples gives those, and one with thread samples an estimate. */
#pragma once

#include "base/notes.h"
#include "model/profile.h"
#include "profiles/builder.h"
#include "profiles/cpu/estimate.h"

/* A trace whose thread samples are all waits does not have it. */
bool tm_has_cpu(const struct tm_profile_context *context, const struct tm_selection *selection);
struct tm_profile *tm_build_cpu(const struct tm_profile_context *context, const struct tm_selection *selection,
                                struct tm_error *error);
/* Adds `state` and `verdict` to the labels of a total of thread samples. */
uint32_t tm_label_thread_state(struct tm_profile *profile, uint32_t labels, const struct tm_cpu_estimate *estimate,
                               const struct tm_total *total);

/* Warns of what may mislead in an estimate. It says nothing about any other profile. */
void tm_warn_of_guesses(struct tm_notes *notes, const struct tm_profile *profile);
