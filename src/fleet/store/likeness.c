#include "fleet/store/likeness.h"

#include <inttypes.h>

#include "base/text.h"

enum { THOUSAND = 1000 };

/* The manifest keeps times to the microsecond. It cuts a start off there, and rounds a length. */
static int64_t start_of(const struct tm_entry *entry)
{
    return entry->start_utc > 0 ? entry->start_utc / THOUSAND : 0;
}

static int64_t microseconds(int64_t length)
{
    return length > 0 ? tm_add(length, THOUSAND / 2) / THOUSAND : 0;
}

static bool has_result(const struct tm_entry *entry)
{
    return entry->status != TM_STATUS_FAILED && entry->format;
}

static const struct tm_entry_total *total_named(const struct tm_entry *entry, const char *profile)
{
    TM_EACH(const struct tm_entry_total, total, &entry->totals)
        if (strcmp(total->profile, profile) == 0)
            return total;
    return NULL;
}

/* Whether they have a profile with weight in common, and agree on each that they share. Where one has no totals, the
 * number of samples stands in. */
static bool totals_agree(const struct tm_entry *one, const struct tm_entry *other)
{
    if (!one->totals.count || !other->totals.count)
        return one->samples > 0 && one->samples == other->samples;
    bool has_evidence = false;
    TM_EACH(const struct tm_entry_total, ours, &one->totals) {
        const struct tm_entry_total *theirs = total_named(other, ours->profile);
        if (theirs && theirs->value != ours->value)
            return false;
        has_evidence |= theirs && ours->value;
    }
    return has_evidence;
}

static bool figures_agree(const struct tm_entry *one, const struct tm_entry *other)
{
    return one->samples == other->samples && one->collections == other->collections &&
           microseconds(one->pause_p99) == microseconds(other->pause_p99) && totals_agree(one, other);
}

static bool pauses_agree(const struct tm_entry *one, const struct tm_entry *other)
{
    return one->collections > 0 && one->collections == other->collections &&
           microseconds(one->pause_p99) == microseconds(other->pause_p99);
}

/* Whether one input is the other, or has its path with the ending of a packing added. */
static bool lie_at_one_place(const struct tm_entry *one, const struct tm_entry *other)
{
    bool is_single = one->traces == 1 && other->traces == 1;
    return is_single && (tm_starts_with(one->input, other->input) || tm_starts_with(other->input, one->input));
}

static bool processes_differ(const struct tm_entry *one, const struct tm_entry *other)
{
    return one->method == other->method && one->process && other->process && strcmp(one->process, other->process) != 0;
}

/* A fleet's recordings may begin in one millisecond, so a start alone shows a piece only if it is known to be cut.
 * Entries without a method took their start from a stored file, and say too little unless the place is the same. */
static bool is_piece(const struct tm_entry *piece, const struct tm_entry *of)
{
    bool is_described = (piece->method && of->method) || lie_at_one_place(piece, of);
    return piece->status == TM_STATUS_PARTIAL && is_described && start_of(piece) && start_of(piece) == start_of(of) &&
           microseconds(piece->duration) <= microseconds(of->duration) && !processes_differ(piece, of);
}

/* Options and methods change the figures of a result, but not the start or the length of its recording. Those two
 * identify it, unless the length is a round one. Otherwise the figures must agree too. */
static bool is_same(const struct tm_entry *one, const struct tm_entry *other)
{
    bool has_starts = start_of(one) && start_of(other);
    int64_t length = microseconds(one->duration);
    if ((has_starts && start_of(one) != start_of(other)) || length != microseconds(other->duration))
        return false;
    bool is_length_telling = length % THOUSAND != 0;
    if (is_length_telling && (has_starts || pauses_agree(one, other) || lie_at_one_place(one, other)))
        return true;
    return figures_agree(one, other);
}

enum tm_kinship tm_compare_likeness(const struct tm_entry *one, const struct tm_entry *other)
{
    if (!has_result(one) || !has_result(other) || strcmp(one->format, other->format) != 0)
        return TM_KIN_DIFFERENT;
    bool end_alike = (one->status == TM_STATUS_PARTIAL) == (other->status == TM_STATUS_PARTIAL);
    bool is_one_recording = is_same(one, other);
    if (is_one_recording && end_alike)
        return TM_KIN_SAME;
    if (is_one_recording)
        return one->status == TM_STATUS_PARTIAL ? TM_KIN_SHORTER : TM_KIN_LONGER;
    bool is_shorter = is_piece(one, other), is_longer = is_piece(other, one);
    if (is_shorter == is_longer)
        return TM_KIN_DIFFERENT;
    return is_shorter ? TM_KIN_SHORTER : TM_KIN_LONGER;
}

struct tm_entry tm_entry_identity(struct tm_pool *pool, const struct tm_entry *entry)
{
    struct tm_entry copy = {.name = entry->name,
                            .input = entry->input,
                            .fingerprint = entry->fingerprint,
                            .stamp = entry->stamp,
                            .format = entry->format,
                            .process = entry->process,
                            .status = entry->status,
                            .start_utc = entry->start_utc,
                            .duration = entry->duration,
                            .samples = entry->samples,
                            .collections = entry->collections,
                            .pause_p99 = entry->pause_p99,
                            .method = entry->method,
                            .traces = entry->traces};
    const char **texts[] = {&copy.name, &copy.input, &copy.fingerprint, &copy.stamp, &copy.format, &copy.process};
    for (size_t i = 0; i < TM_COUNT(texts); i++)
        if (*texts[i])
            *texts[i] = tm_copy_string(pool, *texts[i]);
    TM_EACH(const struct tm_entry_total, total, &entry->totals)
        TM_PUSH(pool, &copy.totals,
                (struct tm_entry_total){.profile = tm_copy_string(pool, total->profile), .value = total->value});
    return copy;
}

tm_strings tm_likeness_keys(struct tm_pool *pool, const struct tm_entry *entry)
{
    tm_strings keys = {0};
    if (!has_result(entry))
        return keys;
    if (start_of(entry))
        TM_PUSH(pool, &keys, tm_format(pool, "start %" PRId64, start_of(entry)));
    if (microseconds(entry->duration))
        TM_PUSH(pool, &keys, tm_format(pool, "length %" PRId64, microseconds(entry->duration)));
    else if (entry->samples > 0)
        TM_PUSH(pool, &keys, tm_format(pool, "samples %" PRId64, entry->samples));
    else
        TM_EACH(const struct tm_entry_total, total, &entry->totals)
            TM_PUSH(pool, &keys, tm_format(pool, "total %" PRId64, total->value));
    return keys;
}
