/* losses.h: the one warning that a report gives of the stored results in it that lack data. */
#pragma once

#include "base/notes.h"

/* Start with {.notes = notes}. */
struct tm_losses {
    struct tm_notes *notes;
    size_t traces, with_loss;
    const char *example;
};

/* Counts one trace of the report. `loss` is that of its entry, and may be NULL. */
void tm_count_loss(struct tm_losses *losses, const char *name, const char *loss);
void tm_warn_of_losses(const struct tm_losses *losses);
