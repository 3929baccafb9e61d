#include "report/heading.h"

#include <inttypes.h>

struct tm_value tm_weight_value(const struct tm_profile *profile, int64_t value)
{
    size_t column = tm_profile_text_column(profile);
    return strcmp(profile->columns[column].unit, "bytes") == 0 ? tm_bytes(value)
                                                               : tm_int(tm_profile_display(profile, column, value));
}

void tm_report_profile(struct tm_report *report, const struct tm_profile *profile)
{
    size_t column = tm_profile_text_column(profile);
    const char *unit = tm_profile_display_unit(profile, column);
    int64_t total = tm_profile_display(profile, column, tm_profile_total(profile, column));
    tm_report_fact(report, "profile", NULL, tm_string(profile->name));
    tm_report_fact(report, "unit", NULL, tm_string(unit));
    tm_report_fact(report, "total", NULL, tm_int(total));
    tm_report_say(report, "%s: %" PRId64 " %s", profile->name, total, unit);
    if (profile->offered) {
        tm_report_fact(report, "samples_kept", NULL, tm_int(tm_profile_total(profile, 0)));
        tm_report_fact(report, "samples_in_all", NULL, tm_int(profile->offered));
        tm_report_say(report,
                      "Kept %" PRId64 " of %" PRId64 " thread samples; the others were waits or in native code.",
                      tm_profile_total(profile, 0), profile->offered);
    }
}
