#include "topics/functions/print/heading.h"

#include <inttypes.h>

struct tm_value tm_weight_value(const struct tm_profile *profile, int64_t value)
{
    size_t column = tm_profile_text_column(profile);
    if (strcmp(profile->columns[column].unit, "bytes") == 0)
        return tm_bytes(value);
    if (tm_profile_is_time(profile, column))
        return tm_us(tm_profile_display(profile, column, value));
    return tm_int(value);
}

const char *tm_weight_text(struct tm_pool *pool, const struct tm_profile *profile, int64_t value)
{
    struct tm_value weight = tm_weight_value(profile, value);
    if (weight.kind != TM_VALUE_INT)
        return tm_value_text(pool, weight);
    return tm_format(pool, "%" PRId64 " %s", value, tm_profile_display_unit(profile, tm_profile_text_column(profile)));
}

static void say_total(struct tm_report *report, const struct tm_profile *profile)
{
    struct tm_pool *pool = tm_report_pool(report);
    size_t column = tm_profile_text_column(profile);
    const char *total = tm_weight_text(pool, profile, tm_profile_total(profile, column));
    bool samples_stand_for_time = column != profile->shown && tm_profile_is_time(profile, profile->shown);
    if (samples_stand_for_time)
        tm_report_say(report, "%s: %s, %s", profile->name, total,
                      tm_value_text(pool, tm_ms(tm_profile_total(profile, profile->shown))));
    else
        tm_report_say(report, "%s: %s", profile->name, total);
}

void tm_report_profile(struct tm_report *report, const struct tm_profile *profile)
{
    size_t column = tm_profile_text_column(profile);
    const char *unit = tm_profile_display_unit(profile, column);
    int64_t total = tm_profile_display(profile, column, tm_profile_total(profile, column));
    tm_report_fact(report, "profile", NULL, tm_string(profile->name));
    tm_report_fact(report, "unit", NULL, tm_string(unit));
    tm_report_fact(report, "total", NULL, tm_int(total));
    say_total(report, profile);
    if (profile->offered) {
        tm_report_fact(report, "samples_kept", NULL, tm_int(profile->estimate.kept));
        tm_report_fact(report, "samples_in_all", NULL, tm_int(profile->offered));
        tm_report_say(report, "Estimated from %" PRId64 " thread samples, of which %" PRId64 " were work.",
                      profile->offered, profile->estimate.kept);
    }
}
