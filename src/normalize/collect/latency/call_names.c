#include "normalize/collect/latency/call_names.h"

#include "names/span_name.h"
#include "names/span_tags.h"
#include "names/statement.h"

/* Together they bound the names at 20 MB. A statement of EF Core lists every column, so it can be long. */
enum { MOST_NAMES = 5000, LONGEST_NAME = 4096 };

/* Masking is slow, and most calls repeat. Tags that hold ids make each call new, so only the first are kept. */
enum { MOST_KNOWN_CALLS = 4096 };

/* All that a call's name depends on. */
struct call_key {
    struct tm_wide_hash name, details;
    uint64_t source;
};

struct known_call {
    struct call_key key;
    struct tm_call_name name;
};

/* Statements often differ only at their ends, so a hash of the whole name keeps the cut ones apart. */
static void cut(struct tm_text *name)
{
    uint32_t hash = (uint32_t)tm_stable_hash(name->data, name->size);
    name->size = LONGEST_NAME;
    while (name->size && (name->data[name->size] & 0xC0) == 0x80)
        name->size--;
    tm_putf(name, " [cut %08x]", hash);
}

static struct tm_call_name number(struct tm_call_namer *namer, enum tm_callee_kind kind)
{
    struct tm_interner *names = &namer->session->latency->call_names;
    struct tm_text *name = &namer->name;
    if (!name->size)
        tm_put(name, "[no name]");
    if (name->size > LONGEST_NAME)
        cut(name);
    if (names->keys.count <= MOST_NAMES || tm_interner_find(names, name->data, name->size) != TM_ABSENT)
        return (struct tm_call_name){.text = tm_intern(names, name->data, name->size), .kind = kind};
    tm_warn(namer->session->stream.notes,
            "requests make more than %d different calls, so the later ones are together under " TM_OTHER_CALLS
            "; choose a part of the trace with --from",
            MOST_NAMES);
    return (struct tm_call_name){.text = tm_intern_string(names, TM_OTHER_CALLS), .kind = kind};
}

static const char *decode(struct tm_call_namer *namer, struct tm_span utf16)
{
    namer->raw.size = 0;
    tm_put_utf16(&namer->raw, utf16);
    return tm_text_string(&namer->raw);
}

/* OpenTelemetry has renamed its keys, and both kinds are in use. The value runs on into the tags after it. */
static const char *find_renamed_tag(const char *tags, const char *key, const char *old_key)
{
    const char *value = tm_find_tag(tags, key).value;
    return value ? value : tm_find_tag(tags, old_key).value;
}

static void put_tag(struct tm_text *out, const char *value)
{
    tm_put_bytes(out, value, strcspn(value, ","));
}

static enum tm_callee_kind put_span_name(struct tm_call_namer *namer, const struct tm_call_event *call)
{
    const char *tags = decode(namer, call->tags);
    const char *statement = find_renamed_tag(tags, "db.query.text", "db.statement");
    if (statement) {
        const char *system = find_renamed_tag(tags, "db.system.name", "db.system");
        tm_put_statement(&namer->name, (struct tm_statement){statement, .system = system, .is_among_tags = true});
        return TM_CALLEE_STATEMENT;
    }
    const char *method = tm_find_tag(tags, "grpc.method").value;
    if (call->source == TM_CALL_FROM_GRPC_SPAN && method) {
        put_tag(&namer->name, method + (*method == '/'));
        return TM_CALLEE_RPC;
    }
    const char *host = tm_find_tag(tags, "server.address").value, *port = tm_find_tag(tags, "server.port").value;
    if (call->source == TM_CALL_FROM_HTTP_SPAN && host && port) {
        put_tag(&namer->name, host);
        tm_put_char(&namer->name, ':');
        put_tag(&namer->name, port);
        return TM_CALLEE_HTTP;
    }
    const char *name = decode(namer, call->display_name.size ? call->display_name : call->name);
    tm_put_span_route(&namer->name, name, namer->session->options.keeps_paths);
    if (call->source == TM_CALL_FROM_GRPC_SPAN)
        return TM_CALLEE_RPC;
    return tm_is_statement(name) ? TM_CALLEE_STATEMENT : TM_CALLEE_SPAN;
}

static struct tm_call_name make_name(struct tm_call_namer *namer, const struct tm_call_event *call)
{
    namer->name.size = 0;
    if (call->source != TM_CALL_FROM_EF_CORE)
        return number(namer, put_span_name(namer, call));
    tm_put_statement(&namer->name, (struct tm_statement){.text = decode(namer, call->statement)});
    return number(namer, TM_CALLEE_STATEMENT);
}

static struct tm_wide_hash hash_of(struct tm_span text)
{
    return text.size ? tm_wide_hash(text.data, text.size) : (struct tm_wide_hash){0};
}

struct tm_call_name tm_name_call(struct tm_call_namer *namer, const struct tm_call_event *call)
{
    if (!namer->known.pool)
        namer->known = tm_table_make(namer->name.pool, sizeof(struct call_key), sizeof(struct known_call));
    struct call_key key = {.name = hash_of(call->display_name.size ? call->display_name : call->name),
                           .details = hash_of(call->source == TM_CALL_FROM_EF_CORE ? call->statement : call->tags),
                           .source = call->source};
    struct known_call *known = tm_table_find(&namer->known, &key);
    if (known)
        return known->name;
    struct tm_call_name name = make_name(namer, call);
    if (namer->known.count < MOST_KNOWN_CALLS) {
        known = tm_table_put(&namer->known, &key);
        known->name = name;
    }
    return name;
}

struct tm_call_name tm_name_http_call(struct tm_call_namer *namer, uint32_t host)
{
    namer->name.size = 0;
    tm_put(&namer->name, tm_interned(&namer->session->latency->hosts, host));
    return number(namer, TM_CALLEE_HTTP);
}
