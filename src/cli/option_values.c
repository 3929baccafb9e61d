#include "cli/option_values.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "cli/shared_options.h"
#include "fleet/run/plan.h"
#include "profiles/kinds.h"

bool tm_holds_difference(const struct tm_format *format)
{
    return format && (format->pairs || format == tm_format_named("pprof"));
}

tm_strings tm_option_words(struct tm_pool *pool, const struct tm_option *option)
{
    tm_strings words = {0};
    for (const struct tm_choice *choice = option->choices; choice && choice->word; choice++)
        TM_PUSH(pool, &words, choice->word);
    bool takes_diff_formats = option->take == tm_take_diff_format;
    bool takes_table_formats = takes_diff_formats || option->take == tm_take_table_format;
    for (size_t i = 0; takes_table_formats && i < TM_TABLE_FORMATS; i++)
        TM_PUSH(pool, &words, tm_table_formats[i].name);
    bool takes_formats = option->take == tm_take_format || option->take == tm_take_formats;
    for (const struct tm_format *format = tm_formats; format->name; format++)
        if (takes_formats || (takes_diff_formats && tm_holds_difference(format)))
            TM_PUSH(pool, &words, format->name);
    bool takes_profiles = option->take == tm_take_profile || option->take == tm_take_profiles;
    for (const struct tm_profile_kind *kind = tm_profile_kinds; takes_profiles && kind->name; kind++)
        TM_PUSH(pool, &words, kind->name);
    return words;
}

static bool fail_with_words(struct tm_call *call, const struct tm_option *option, const char *text,
                            struct tm_error *error)
{
    struct tm_text list = {.pool = call->lasting};
    tm_strings words = tm_option_words(call->lasting, option);
    TM_EACH(const char *, word, &words)
        tm_put_item(&list, *word);
    return tm_fail_usage(error, "--%s does not take '%s'; it takes %s", option->name, text, tm_text_string(&list));
}

TM_TAKE(flag)
{
    *(bool *)field = true;
    return true;
}

bool tm_is_truth(const char *word)
{
    return strcasecmp(word, "true") == 0 || strcasecmp(word, "false") == 0;
}

TM_TAKE(truth)
{
    if (*text && !tm_is_truth(text))
        return tm_fail_usage(error, "--%s does not take '%s'; it takes true, false or no value", option->name, text);
    *(bool *)field = strcasecmp(text, "false") != 0;
    return true;
}

TM_TAKE(text)
{
    *(const char **)field = text;
    return *text || tm_fail_usage(error, "--%s needs a %s that is not empty", option->name, option->value);
}

TM_TAKE(another)
{
    TM_PUSH(call->lasting, (tm_strings *)field, text);
    return tm_take_text(call, option, &text, text, error);
}

TM_TAKE(choice)
{
    for (const struct tm_choice *choice = option->choices; choice->word; choice++) {
        if (strcasecmp(text, choice->word) == 0) {
            memcpy(field, &choice->value, sizeof choice->value);
            return true;
        }
    }
    return fail_with_words(call, option, text, error);
}

TM_TAKE(choices)
{
    tm_strings words = {0};
    tm_split(call->lasting, text, ',', &words);
    TM_EACH(const char *, word, &words) {
        unsigned value = 0;
        if (!tm_take_choice(call, option, &value, *word, error))
            return false;
        *(unsigned *)field |= value;
    }
    return words.count || fail_with_words(call, option, text, error);
}

TM_TAKE(moment)
{
    return tm_parse_moment(text, field) ||
           tm_fail_usage(error,
                         "--%s does not take '%s'; give a time into the trace with its unit (1500ms, 1.5s, 2m) or an "
                         "ISO 8601 time (2026-01-31T12:00:05Z)",
                         option->name, text);
}

TM_TAKE(format)
{
    const struct tm_format *format = tm_format_named(text);
    *(const struct tm_format **)field = format;
    return format || fail_with_words(call, option, text, error);
}

static bool fail_with_two_formats(struct tm_error *error)
{
    return tm_fail_usage(error, "--json goes with no other format; give only one");
}

TM_TAKE(json)
{
    struct tm_printing_options *printing = field;
    if (printing->diff_format || (printing->format != TM_TABLE_TEXT && printing->format != TM_TABLE_JSON))
        return fail_with_two_formats(error);
    printing->format = TM_TABLE_JSON;
    printing->format_is_given = printing->has_json_flag = true;
    return true;
}

/* `-f text --json` is how diff is asked for its report as JSON, whatever the output's name. */
TM_TAKE(table_format)
{
    struct tm_printing_options *printing = field;
    for (enum tm_table_format format = 0; format < TM_TABLE_FORMATS; format++) {
        if (strcasecmp(text, tm_table_formats[format].name) != 0)
            continue;
        printing->format = format;
        printing->diff_format = NULL;
        printing->format_is_given = true;
        return !printing->has_json_flag || tm_take_json(call, option, field, "", error);
    }
    return fail_with_words(call, option, text, error);
}

TM_TAKE(diff_format)
{
    struct tm_printing_options *printing = field;
    const struct tm_format *format = tm_format_named(text);
    if (!tm_holds_difference(format))
        return tm_take_table_format(call, option, field, text, error);
    printing->diff_format = format;
    printing->format_is_given = true;
    return !printing->has_json_flag || fail_with_two_formats(error);
}

TM_TAKE(profile)
{
    return tm_take_text(call, option, field, text, error); /* for a pprof file, it may be any sample type */
}

TM_TAKE(formats)
{
    tm_strings words = {0};
    tm_split(call->lasting, text, ',', &words);
    TM_EACH(const char *, word, &words) {
        const struct tm_format *format;
        if (!tm_take_format(call, option, &format, *word, error))
            return false;
        TM_PUSH(call->lasting, (tm_format_list *)field, format);
    }
    return words.count || fail_with_words(call, option, text, error);
}

TM_TAKE(profiles)
{
    tm_strings *names = field;
    tm_split(call->lasting, text, ',', names);
    TM_EACH(const char *, name, names)
        if (!tm_profile_kind_named(*name))
            return fail_with_words(call, option, *name, error);
    return names->count || fail_with_words(call, option, text, error);
}

/* Digits, up to a million, that end at `stop`. */
static bool parse_number(const char *text, char stop, uint32_t *number)
{
    size_t digits = strspn(text, "0123456789");
    *number = (uint32_t)TM_MIN(strtoull(text, NULL, 10), UINT32_MAX);
    return digits && text[digits] == stop && *number <= 1000000;
}

TM_TAKE(count)
{
    return (parse_number(text, '\0', field) && *(uint32_t *)field) ||
           tm_fail_usage(error, "--%s does not take '%s'; give a whole number from 1 to 1000000", option->name, text);
}

TM_TAKE(shard)
{
    struct tm_shard *shard = field;
    return (parse_number(text, '/', &shard->index) &&
            parse_number(text + strcspn(text, "/") + 1, '\0', &shard->count) && shard->index < shard->count) ||
           tm_fail_usage(error, "--shard does not take '%s'; give I/N, with I from 0 to N-1", text);
}

TM_TAKE(label)
{
    const char *equals = strchr(text, '=');
    TM_PUSH(call->lasting, (tm_strings *)field, text);
    return (equals && equals > text && equals[1]) ||
           tm_fail_usage(error, "--label does not take '%s'; give KEY=VALUE", text);
}

TM_TAKE(regex)
{
    return tm_take_another(call, option, field, text, error) && tm_check_regex(call->lasting, text, error);
}

/* Digits with a fraction, but no sign or exponent. Returns what follows them and any spaces, or NULL. */
static const char *parse_decimal(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end > text && end <= text + strspn(text, " 0123456789.") ? end + strspn(end, " ") : NULL;
}

TM_TAKE(percent)
{
    double percent;
    const char *end = parse_decimal(text, &percent);
    *(struct tm_given_percent *)field = (struct tm_given_percent){.value = percent, .given = true};
    return (end && !end[strspn(end, " %")]) ||
           tm_fail_usage(error, "--%s does not take '%s'; give a percentage, such as 2.5", option->name, text);
}

/* `Induced`, spelled just so, is the runtime's one reason; in any other spelling it is the group. */
static bool add_reason(struct tm_call *call, const struct tm_option *option, const char *word, unsigned *reasons,
                       struct tm_error *error)
{
    unsigned group = 0;
    if (strcmp(word, "Induced") != 0 && tm_take_choice(call, option, &group, word, error)) {
        *reasons |= group;
        return true;
    }
    struct tm_text names = {.pool = call->lasting};
    for (uint32_t reason = 0; reason < TM_GC_REASONS; reason++) {
        if (strcasecmp(word, tm_gc_reason_name(reason)) == 0) {
            *reasons |= 1U << reason;
            return true;
        }
        tm_put_item(&names, tm_gc_reason_name(reason));
    }
    return tm_fail_usage(error, "%s, %s", error->message, tm_text_string(&names));
}

TM_TAKE(reasons)
{
    tm_strings words = {0};
    tm_split(call->lasting, text, ',', &words);
    TM_EACH(const char *, word, &words)
        if (!add_reason(call, option, *word, field, error))
            return false;
    return words.count || fail_with_words(call, option, text, error);
}

static bool parse_length(struct tm_pool *pool, const char *text, const char *default_unit, int64_t *nanoseconds)
{
    double number;
    const char *rest = parse_decimal(text, &number);
    bool is_bare_number = rest && !*rest;
    return tm_parse_duration(is_bare_number ? tm_format(pool, "%s%s", text, default_unit) : text, nanoseconds);
}

TM_TAKE(length)
{
    if (parse_length(call->pool, text, "ms", field))
        return true;
    return tm_fail_usage(error, "--%s does not take '%s'; give a length of time, such as 500us, 10ms or 1.5s",
                         option->name, text);
}

TM_TAKE(duration)
{
    int64_t *duration = field;
    if (parse_length(call->pool, text, "s", duration) && *duration > 0)
        return true;
    return tm_fail_usage(error, "--%s does not take '%s'; give a length of time, such as 30s, 5m or 00:01:30",
                         option->name, text);
}

static bool parse_size(const char *text, double *bytes)
{
    static const char prefixes[] = "KMGT";
    const char *unit = parse_decimal(text, bytes);
    if (!unit)
        return false;
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        for (const char *step = prefixes; step <= prefix; step++)
            *bytes *= 1024;
        unit++;
    }
    return !*unit || strcasecmp(unit, "B") == 0 || strcasecmp(unit, "iB") == 0 || strcmp(unit, "i") == 0;
}

TM_TAKE(size)
{
    enum { SMALLEST = 64 * 1024 };
    double bytes;
    if (!parse_size(text, &bytes) || bytes < SMALLEST)
        return tm_fail_usage(error,
                             "--%s does not take '%s'; give a size of 64K or more with its unit, such as 512M or 4G",
                             option->name, text);
    *(size_t *)field = (size_t)tm_round(bytes);
    return true;
}
