#include "fleet/store/vintage.h"

#define ADVICE "run `tracemill batch` again on the traces that are still there"

void tm_vintages_add(struct tm_vintages *vintages, uint32_t method, bool may_be_shaped)
{
    if (method > vintages->newest_method) {
        vintages->newest_method = method;
        vintages->newest = 0;
    }
    vintages->results++;
    vintages->newest += method == vintages->newest_method;
    vintages->shaped += may_be_shaped;
}

bool tm_is_older_vintage(const struct tm_vintages *vintages, uint32_t method)
{
    return method < vintages->newest_method;
}

void tm_warn_of_vintages(const struct tm_vintages *vintages, struct tm_notes *notes)
{
    if (vintages->newest < vintages->results)
        tm_warn(notes, "%zu of %zu results come from an older tracemill, whose method may give other figures; " ADVICE,
                vintages->results - vintages->newest, vintages->results);
    if (vintages->shaped)
        tm_warn(notes,
                "%zu of %zu results were stored by an older tracemill with options that may have filtered or reshaped "
                "them; " ADVICE,
                vintages->shaped, vintages->results);
}
