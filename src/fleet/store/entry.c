#include "fleet/store/entry.h"

#include <inttypes.h>

#include <jansson.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/table.h"

enum { MOST_TRACES = 1 << 22, NANOSECONDS_PER_MS = 1000000 };

const char *const tm_status_names[TM_STATUSES] = {"ok", "partial", "skipped", "failed"};

static int by_key(const void *left, const void *right, void *unused)
{
    return strcmp(((const struct tm_entry_label *)left)->key, ((const struct tm_entry_label *)right)->key);
}

void tm_labels_set(struct tm_pool *pool, tm_entry_labels *labels, struct tm_span key, struct tm_span value)
{
    struct tm_entry_label label = {.key = tm_from_utf8(pool, key), .value = tm_from_utf8(pool, value)};
    TM_EACH(struct tm_entry_label, known, labels) {
        if (strcmp(known->key, label.key) == 0) {
            *known = label;
            return;
        }
    }
    TM_PUSH(pool, labels, label);
    TM_SORT(pool, labels, by_key, NULL);
}

const char *tm_entry_label(const struct tm_entry *entry, const char *key)
{
    TM_EACH(const struct tm_entry_label, label, &entry->labels)
        if (strcmp(label->key, key) == 0)
            return label->value;
    return NULL;
}

void tm_labels_overlay(struct tm_pool *pool, tm_entry_labels *labels, const tm_entry_labels *stronger)
{
    TM_EACH(const struct tm_entry_label, label, stronger)
        tm_labels_set(pool, labels, tm_span_of(label->key), tm_span_of(label->value));
}

bool tm_entry_has_result(const struct tm_entry *entry)
{
    return entry->status != TM_STATUS_FAILED && (entry->fingerprint || entry->format);
}

const char *tm_part_name(struct tm_pool *pool, const char *profile)
{
    struct tm_text name = {.pool = pool};
    tm_put_file_name(&name, profile);
    for (size_t i = 0; i < name.size; i++)
        if (strchr(":*?", name.data[i]))
            name.data[i] = '_';
    return tm_text_string(&name);
}

const char *tm_entry_part(const struct tm_entry *entry, const char *name)
{
    for (size_t i = 0; i < entry->part_names.count; i++)
        if (strcmp(entry->part_names.at[i], name) == 0)
            return entry->part_paths.at[i];
    return NULL;
}

void tm_entry_take_part(struct tm_pool *pool, struct tm_entry *entry, const struct tm_entry *from, const char *name)
{
    TM_PUSH(pool, &entry->part_names, name);
    TM_PUSH(pool, &entry->part_paths, tm_entry_part(from, name));
    TM_EACH(const struct tm_entry_total, total, &from->totals)
        if (strcmp(total->profile, name) == 0)
            TM_PUSH(pool, &entry->totals, *total);
}

tm_strings tm_entry_paths(struct tm_pool *pool, const struct tm_entry *entry)
{
    tm_strings paths = {0};
    const tm_strings *const lists[] = {&entry->outputs, &entry->earlier_outputs, &entry->part_paths,
                                       &entry->merge_paths};
    for (size_t i = 0; i < TM_COUNT(lists); i++)
        TM_EACH(const char *const, path, lists[i])
            TM_PUSH(pool, &paths, *path);
    return paths;
}

static void put_labels(struct tm_json *line, const struct tm_entry *entry)
{
    struct tm_json labels = tm_json_object(line, "labels", TM_JSON_SPACED);
    TM_EACH(const struct tm_entry_label, label, &entry->labels) {
        tm_json_key(&labels, label->key);
        tm_json_string(&labels, NULL, label->value);
    }
    tm_json_end(&labels);
}

static void put_totals(struct tm_json *line, const struct tm_entry *entry)
{
    struct tm_json totals = tm_json_object(line, "totals", TM_JSON_SPACED);
    TM_EACH(const struct tm_entry_total, total, &entry->totals) {
        tm_json_key(&totals, total->profile);
        tm_json_int(&totals, NULL, total->value);
    }
    tm_json_end(&totals);
    struct tm_json units = tm_json_object(line, "units", TM_JSON_SPACED);
    TM_EACH(const struct tm_entry_total, total, &entry->totals) {
        tm_json_key(&units, total->profile);
        tm_json_string(&units, NULL, total->unit);
    }
    tm_json_end(&units);
}

void tm_put_entry(struct tm_text *out, const struct tm_entry *entry)
{
    struct tm_json top = tm_json_top(out);
    struct tm_json line = tm_json_object(&top, NULL, TM_JSON_SPACED);
    tm_json_value(&line, "version", tm_int(TM_MANIFEST_VERSION));
    tm_json_value(&line, "name", tm_string(entry->name));
    tm_json_value(&line, "input", tm_string(entry->input));
    tm_json_value(&line, "member", tm_string(entry->member));
    tm_json_value(&line, "status", tm_string(tm_status_names[entry->status]));
    tm_json_value(&line, "error", tm_string(entry->error));
    tm_json_value(&line, "warnings", tm_list(&entry->warnings));
    tm_json_value(&line, "loss", tm_string(entry->loss));
    tm_json_value(&line, "same_as", tm_string(entry->same_as));
    tm_json_value(&line, "outputs", tm_list(&entry->outputs));
    if (entry->earlier_outputs.count)
        tm_json_value(&line, "earlier_outputs", tm_list(&entry->earlier_outputs));
    tm_json_value(&line, "skipped", tm_list(&entry->skipped));
    tm_json_value(&line, "format", tm_string(entry->format));
    tm_json_value(&line, "duration_ms", tm_ms(entry->duration));
    tm_json_value(&line, "covered_ms", tm_ms(entry->covered));
    tm_json_value(&line, "samples", tm_int(entry->samples));
    tm_json_value(&line, "collections", tm_int(entry->collections));
    tm_json_value(&line, "pause_p99_ms", tm_ms(entry->pause_p99));
    tm_json_value(&line, "events_lost", tm_int(entry->events_lost));
    tm_json_value(&line, "default_events", tm_bool(entry->has_default_events));
    put_labels(&line, entry);
    tm_json_value(&line, "start_utc", tm_utc(entry->start_utc));
    tm_json_value(&line, "process", tm_string(entry->process));
    put_totals(&line, entry);
    tm_json_value(&line, "method", tm_int(entry->method));
    tm_json_value(&line, "revision", tm_int(entry->revision));
    tm_json_value(&line, "mixed", tm_bool(entry->is_mixed));
    if (entry->may_be_shaped)
        tm_json_value(&line, "may_be_shaped", tm_bool(true));
    tm_json_value(&line, "file", tm_string(entry->file));
    tm_json_value(&line, "index", tm_int(entry->index));
    tm_json_value(&line, "traces", tm_int(entry->traces));
    tm_json_value(&line, "stamp", tm_string(entry->stamp));
    tm_json_value(&line, "options", tm_string(entry->options));
    tm_json_value(&line, "merge_options", tm_string(entry->merge_options));
    tm_json_value(&line, "part_names", tm_list(&entry->part_names));
    tm_json_value(&line, "part_paths", tm_list(&entry->part_paths));
    tm_json_value(&line, "merge_names", tm_list(&entry->merge_names));
    tm_json_value(&line, "merge_paths", tm_list(&entry->merge_paths));
    if (entry->used_maps.count)
        tm_json_value(&line, "used_maps", tm_list(&entry->used_maps));
    if (entry->lacked_maps.count)
        tm_json_value(&line, "lacked_maps", tm_list(&entry->lacked_maps));
    tm_json_value(&line, "fingerprint", tm_string(entry->fingerprint));
    tm_json_end(&line);
    tm_put_char(out, '\n');
}

static void release_json(void *json)
{
    json_decref(json);
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const char *tm_name_aside(struct tm_pool *pool, const char *name, const char *identity, unsigned attempt)
{
    const char *aside = tm_format(pool, "%s~%08" PRIx32, name, (uint32_t)tm_stable_hash(identity, strlen(identity)));
    return attempt == 1 ? aside : tm_format(pool, "%s~%u", aside, attempt);
}

bool tm_stays_inside(const char *path)
{
    return *path && *path != '/' && strcmp(path, "..") != 0 && !tm_starts_with(path, "../") && !strstr(path, "/../") &&
           !tm_ends_with(path, "/..");
}

static bool read_paths(struct tm_pool *pool, const json_t *array, tm_strings *out)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *path = json_string_value(json_array_get(array, i));
        if (!path || !tm_stays_inside(path))
            return false;
        TM_PUSH(pool, out, path);
    }
    return true;
}

static void read_texts(struct tm_pool *pool, const json_t *array, tm_strings *out)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            TM_PUSH(pool, out, json_string_value(json_array_get(array, i)));
}

static int64_t count_of(const json_t *object, const char *key)
{
    const json_t *number = json_object_get(object, key);
    return json_is_integer(number) ? json_integer_value(number) : TM_UNKNOWN;
}

static int64_t rounded(double nanoseconds)
{
    return nanoseconds >= 0 && nanoseconds < (double)INT64_MAX ? (int64_t)(nanoseconds + 0.5) : TM_UNKNOWN;
}

static int64_t nanoseconds_of(const json_t *object, const char *key)
{
    const json_t *ms = json_object_get(object, key);
    return json_is_number(ms) ? rounded(json_number_value(ms) * NANOSECONDS_PER_MS) : TM_UNKNOWN;
}

static int64_t utc_of(const json_t *object, const char *key)
{
    const char *text = text_of(object, key);
    int64_t time;
    return text && tm_parse_iso_time(text, &time) ? time : TM_UNKNOWN;
}

/* What describes the trace. Any of it may be missing from the line of an earlier release. */
static void read_facts(struct tm_pool *pool, const json_t *json, struct tm_entry *entry)
{
    entry->format = text_of(json, "format");
    entry->duration = nanoseconds_of(json, "duration_ms");
    entry->covered = nanoseconds_of(json, "covered_ms");
    entry->samples = count_of(json, "samples");
    entry->collections = count_of(json, "collections");
    entry->pause_p99 = nanoseconds_of(json, "pause_p99_ms");
    entry->events_lost = count_of(json, "events_lost");
    entry->has_default_events = json_is_true(json_object_get(json, "default_events"));
    entry->start_utc = utc_of(json, "start_utc");
    entry->process = text_of(json, "process");
    entry->method = (uint32_t)json_integer_value(json_object_get(json, "method"));
    entry->revision = (uint32_t)json_integer_value(json_object_get(json, "revision"));
    entry->is_mixed = json_is_true(json_object_get(json, "mixed"));
    entry->may_be_shaped = json_is_true(json_object_get(json, "may_be_shaped"));
    entry->loss = text_of(json, "loss");
    read_texts(pool, json_object_get(json, "warnings"), &entry->warnings);
    read_texts(pool, json_object_get(json, "skipped"), &entry->skipped);
    read_texts(pool, json_object_get(json, "used_maps"), &entry->used_maps);
    read_texts(pool, json_object_get(json, "lacked_maps"), &entry->lacked_maps);
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(json, "labels"), key, value)
    {
        struct tm_entry_label label = {.key = key, .value = json_string_value(value)};
        if (label.value)
            TM_PUSH(pool, &entry->labels, label);
    }
    json_object_foreach(json_object_get(json, "totals"), key, value)
    {
        struct tm_entry_total total = {
            .profile = key, .unit = text_of(json_object_get(json, "units"), key), .value = json_integer_value(value)};
        if (total.unit)
            TM_PUSH(pool, &entry->totals, total);
    }
}

bool tm_parse_entry(struct tm_pool *pool, const char *line, struct tm_entry *entry, struct tm_error *error)
{
    json_error_t cause;
    json_t *json = json_loads(line, 0, &cause);
    if (!json && json_error_code(&cause) == json_error_out_of_memory)
        tm_pool_exhausted(pool);
    tm_pool_defer(pool, release_json, json);
    json_int_t version = json_integer_value(json_object_get(json, "version"));
    if (version > TM_MANIFEST_VERSION)
        return tm_fail(error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET,
                       "the manifest has version %lld, which is newer than this tracemill reads; upgrade tracemill, or "
                       "choose another folder",
                       version);
    json_int_t index = json_integer_value(json_object_get(json, "index")),
               traces = json_integer_value(json_object_get(json, "traces"));
    const char *status = text_of(json, "status");
    *entry = (struct tm_entry){
        .version = (uint32_t)version,
        .name = text_of(json, "name"),
        .fingerprint = text_of(json, "fingerprint"),
        .same_as = text_of(json, "same_as"),
        .input = text_of(json, "input"),
        .member = text_of(json, "member"),
        .error = text_of(json, "error"),
        .file = text_of(json, "file"),
        .index = (uint32_t)index,
        .traces = (uint32_t)traces,
        .stamp = text_of(json, "stamp"),
        .options = text_of(json, "options"),
        .merge_options = text_of(json, "merge_options"),
    };
    read_facts(pool, json, entry);
    while (status && entry->status < TM_STATUS_FAILED && strcmp(status, tm_status_names[entry->status]) != 0)
        entry->status++;
    bool whole = version > 0 && status && entry->name && entry->input && entry->file && entry->stamp &&
                 entry->options && tm_stays_inside(entry->file) && tm_stays_inside(entry->name) && index >= 0 &&
                 index < traces && traces <= MOST_TRACES;
    whole = whole && read_paths(pool, json_object_get(json, "outputs"), &entry->outputs) &&
            read_paths(pool, json_object_get(json, "earlier_outputs"), &entry->earlier_outputs) &&
            read_paths(pool, json_object_get(json, "part_names"), &entry->part_names) &&
            read_paths(pool, json_object_get(json, "part_paths"), &entry->part_paths) &&
            read_paths(pool, json_object_get(json, "merge_names"), &entry->merge_names) &&
            read_paths(pool, json_object_get(json, "merge_paths"), &entry->merge_paths);
    bool are_paired =
        entry->part_names.count == entry->part_paths.count && entry->merge_names.count == entry->merge_paths.count;
    return (whole && are_paired) || tm_fail(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "a line of the manifest is damaged");
}
