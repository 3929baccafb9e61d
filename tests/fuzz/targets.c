/* targets.c: a libFuzzer target for each parser of ours. FUZZ_TARGET names the one to run.
 * Whatever parses goes on through the collectors and writers, since a wrong figure does its harm there.
 * The input picks one profile and one format, unless FUZZ_WRITE_ALL is set. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

#include "event/catalog.h"
#include "fleet/store/entry.h"
#include "fleet/store/journal.h"
#include "import/import.h"
#include "io/containers/deflate64.h"
#include "io/containers/diagsession.h"
#include "io/containers/xca/unpack.h"
#include "io/containers/zip_members.h"
#include "listener.h"
#include "normalize/pass.h"
#include "pipeline/output.h"
#include "pipeline/readers.h"
#include "pipeline/trace.h"
#include "profiles/trace.h"
#include "record/providers.h"
#include "symbols/names.h"
#include "symbols/packed.h"
#include "symbols/pointer.h"
#include "symbols/symbol_file.h"
#include "topics/gc/groups.h"
#include "topics/topic.h"
#include "unwind/unwinder.h"
#include "watchdog.h"

enum { MEMORY_LIMIT = 192 << 20 };

struct attempt {
    const struct target *target;
    struct tm_span bytes;
    struct tm_notes notes;
    bool writes_all; /* every profile in every format, which takes many times as long as parsing */
    size_t choices;  /* otherwise this number, made of the input, picks one of each */
};

struct target {
    const char *name;
    void (*run)(struct tm_pool *pool, struct attempt *attempt, struct tm_error *error);
    tm_symbol_opener *open;
    const char *extension; /* chooses the reader */
};

static struct tm_region region_of(struct tm_pool *pool, struct tm_span bytes)
{
    int fd = memfd_create("input", 0);
    if (fd < 0 || !tm_write_all(fd, bytes.data, bytes.size))
        abort();
    tm_close_with(pool, fd);
    return (struct tm_region){fd, 0, bytes.size};
}

static void discard(struct tm_text *text)
{
    text->size = 0;
}

struct range {
    size_t first, end;
};

/* Which of `count` things this attempt is to try. */
static struct range choose(struct attempt *attempt, size_t count)
{
    if (attempt->writes_all || !count)
        return (struct range){.end = count};
    size_t chosen = attempt->choices % count;
    attempt->choices /= count;
    return (struct range){.first = chosen, .end = chosen + 1};
}

static void write_output(struct tm_pool *pool, struct attempt *attempt, const struct tm_output *output)
{
    TM_VEC(const struct tm_format *) formats = {0};
    for (const struct tm_format *format = tm_formats; format->name; format++)
        if ((output->profile || !format->profile) && (output->collections || !format->collections))
            TM_PUSH(pool, &formats, format);
    struct tm_text out = {.pool = pool};
    tm_text_reserve(&out, 4096);
    out.drain = discard;
    struct range chosen = choose(attempt, formats.count);
    for (size_t i = chosen.first; i < chosen.end; i++)
        formats.at[i]->write(pool, output, &out);
}

static void write_profiles(struct attempt *attempt, struct tm_trace *trace)
{
    struct tm_error error;
    struct tm_output output = {"", .summary = trace->summary, .collections = trace->collections};
    write_output(trace->pool, attempt, &output);
    tm_strings names = tm_trace_profiles(trace);
    struct range chosen = choose(attempt, names.count);
    for (size_t i = chosen.first; i < chosen.end; i++) {
        struct tm_profile_options options = {.name = names.at[i], .shaping.repair = true};
        output.profile = tm_trace_profile(trace, &options, &error);
        write_output(trace->pool, attempt, &output);
    }
}

static struct tm_session_options everything(struct tm_pool *pool)
{
    struct tm_read_options read = {.session.needs = ~0U};
    tm_add_collector(&read.session, &tm_listing_collector, listener_create(pool));
    for (const struct tm_topic *const *topic = tm_topics; *topic; topic++)
        tm_plan_topic(pool, *topic, &(struct tm_question){0}, &read);
    return read.session;
}

static void run_trace(struct tm_pool *pool, struct attempt *attempt, struct tm_error *error)
{
    struct tm_input input = {.pool = pool,
                             .recognize = tm_recognize,
                             .path = "",
                             .stream = tm_source_of_region(pool, region_of(pool, attempt->bytes))};
    const struct tm_member *member = &(struct tm_member){.name = ""};
    struct tm_recording recording = {
        .name = "", .reader = tm_reader_of_extension(attempt->target->extension), .members = {&member, 1, 1}};
    struct tm_read_options options = {.session = everything(pool)};
    const char *symbol_folders = getenv("FUZZ_SYMBOLS");
    if (symbol_folders)
        tm_split(pool, symbol_folders, ':', &options.symbol_paths);
    struct tm_trace *trace = tm_trace_read(pool, &input, &recording, &options, &attempt->notes, error);
    if (!trace)
        return;
    write_profiles(attempt, trace);
    struct tm_text out = {.pool = pool};
    struct tm_report *report = tm_report_open(pool, &out, TM_TABLE_TEXT, 0);
    tm_summary_topic.print(report, tm_summary_topic.answer(trace, &(struct tm_question){0}, error));
    tm_report_close(report);
}

/* Events without a container: provider and pointer size, id, version, thread, size, payload. */
static void run_payloads(struct tm_pool *pool, struct attempt *attempt, struct tm_error *error)
{
    static const char *const providers[] = {
        TM_RUNTIME_PROVIDER,  TM_RUNDOWN_PROVIDER,  TM_PRIVATE_PROVIDER,  TM_KERNEL_PROVIDER,
        TM_IMAGE_ID_PROVIDER, TM_PROFILER_PROVIDER, TM_SNAPSHOT_PROVIDER, "Microsoft-DotNETCore-SampleProfiler"};
    struct tm_read_options options = {.session = everything(pool)};
    struct tm_session *session = tm_session_create(pool, options.session, &attempt->notes);
    struct tm_stream *stream = tm_session_stream(session);
    stream->header = (struct tm_trace_header){
        .format = "etl",
        .pid = 1,
        .tick = 1,
        .sample_interval = 1000000,
        .traits = {.recorder = TM_RECORDER_ETW, .ordered_events = true, .windows_images = true}};
    struct tm_stack_handle stack = tm_stacks_add(&stream->stacks, tm_span_of("AAAAAAAABBBBBBBB"), 8, 0);
    for (struct tm_cursor in = tm_cursor_over(attempt->bytes, 0); tm_left(&in);) {
        uint8_t provider = tm_read_u8(&in);
        struct tm_event_type type = {providers[provider % TM_COUNT(providers)], "", .id = tm_read_u16(&in)};
        struct tm_event event = {.time = (int64_t)tm_offset(&in) * 100000,
                                 .pid = 1,
                                 .stack = stack,
                                 .pointer_size = provider & 0x80 ? 4 : 8};
        event.version = type.version = tm_read_u8(&in);
        event.tid = tm_read_u8(&in);
        event.payload = tm_read_span(&in, tm_read_u16(&in));
        event.type = tm_stream_declare(stream, type);
        tm_stream_count(stream, event.type, event.time);
        stream->consumer.event(stream->consumer.context, &event);
    }
    struct tm_trace trace = {.pool = pool, .options = &options, .notes = &attempt->notes, .tree = tm_tree_create(pool)};
    struct tm_input input = {.pool = pool, .path = ""};
    trace.library = tm_library_create(pool, &options.symbol_paths, &input, trace.notes);
    tm_session_finish(session, error);
    if (tm_trace_take_result(&trace, session, error))
        write_profiles(attempt, &trace);
}

static void run_unpackers(struct tm_pool *pool, struct attempt *attempt, struct tm_error *error)
{
    enum { SIZE = 70000 };
    struct tm_span packed = {
        memcpy(tm_alloc(pool, attempt->bytes.size + TM_UNPACK_SLACK, 1), attempt->bytes.data, attempt->bytes.size),
        attempt->bytes.size};
    uint8_t *out = tm_alloc(pool, SIZE + TM_UNPACK_SLACK, 1);
    if (tm_unpack_xpress(packed, out, SIZE) > SIZE || tm_unpack_xpress_huffman(packed, out, SIZE) > SIZE ||
        tm_unpack_lznt1(packed, out, SIZE) > SIZE)
        abort();
    tm_source_peek(tm_source_deflate64(pool, tm_source_of_bytes(pool, attempt->bytes), 0), SIZE);
    tm_source_peek(
        tm_zip_deflate64_member(pool, tm_zip_list(pool, region_of(pool, attempt->bytes), TM_ZIP_DEFLATE64), 0), SIZE);
}

/* The container, its metadata and its chunks. What those hold has targets of its own. */
static void run_diagsession(struct tm_pool *pool, struct attempt *attempt, struct tm_error *error)
{
    enum { MOST_BYTES = 2 << 20 };
    struct tm_diagsession *session = tm_diagsession_open(pool, region_of(pool, attempt->bytes), error);
    for (size_t number = 0; session; number++) {
        struct tm_pool *scratch = tm_pool_child(pool);
        const char *name;
        struct tm_source *member = tm_diagsession_member(session, scratch, number, &name);
        if (!member)
            return;
        tm_source_peek(member, MOST_BYTES);
        tm_pool_destroy(scratch);
    }
}

static void run_profile(struct tm_pool *pool, struct attempt *attempt, struct tm_error *error)
{
    struct tm_source *source = tm_source_of_bytes(pool, attempt->bytes);
    tm_recognize(source);
    struct tm_output output = {"", tm_reader_of_extension(attempt->target->extension)
                                       ->import(source, tm_tree_create(pool), &attempt->notes, error)};
    write_output(pool, attempt, &output);
}

static void run_symbols(struct tm_pool *pool, struct attempt *attempt, struct tm_error *error)
{
    struct tm_symbol_file *file = attempt->target->open(pool, region_of(pool, attempt->bytes), error);
    for (uint64_t i = 0; file && i < 96; i++) {
        struct tm_symbol symbol = {0};
        if (file->find(file,
                       attempt->target->open == tm_managed_pdb_open ? (0x06000000 + i) << 32 | i : 0x1000 + 11 * i,
                       &symbol) &&
            symbol.name)
            tm_parse_r2r_name(pool, symbol.name);
    }
}

struct landmarks {
    uint64_t addresses[64];
    size_t count;
};

static void add_landmark(void *context, uint64_t address, const char *name)
{
    struct landmarks *landmarks = context;
    if (strlen(name) && landmarks->count < TM_COUNT(landmarks->addresses))
        landmarks->addresses[landmarks->count++] = address;
}

/* Asks for addresses near the file's own symbols, since others would miss its functions and lines. */
static void run_elf(struct tm_pool *pool, struct attempt *attempt, struct tm_error *error)
{
    struct tm_symbol_file *file = tm_elf_open(pool, region_of(pool, attempt->bytes), error);
    if (!file)
        return;
    struct landmarks landmarks = {.addresses = {file->address_of_offset(file, 0x200)}, .count = 1};
    file->each_symbol(file, add_landmark, &landmarks);
    for (size_t i = 0; i < landmarks.count; i++)
        for (uint64_t offset = 0; offset < 128; offset += 16)
            file->find(file, landmarks.addresses[i] + offset, &(struct tm_symbol){0});
}

/* The input is a mapped ELF file, whose tables are followed, and also the copy of the stack. */
static void run_unwinder(struct tm_pool *pool, struct attempt *attempt, struct tm_error *error)
{
    enum { BASE = 0x400000, MOST_CODE = 0x800, STEP = 29, MOST_STACK = 512 };
    int fd = region_of(pool, attempt->bytes).fd;
    struct stat status;
    if (fstat(fd, &status) != 0)
        abort();
    enum tm_unwind_machine machine = attempt->choices % 8 ? TM_UNWIND_X86_64 : TM_UNWIND_ARM64;
    struct tm_unwinder *unwinder = tm_unwinder_create(pool, machine, NULL, &attempt->notes);
    struct tm_unwind_mapping mapping = {
        .start = BASE, .size = MOST_CODE, .path = tm_format(pool, "/proc/self/fd/%d", fd), .inode = status.st_ino};
    tm_unwinder_map(unwinder, 1, &mapping);
    uint64_t registers[64];
    struct tm_unwind_sample sample = {.pid = 1, .register_mask = tm_unwind_register_mask(machine)};
    sample.registers.data = (const uint8_t *)registers;
    sample.registers.size = sizeof *registers * (size_t)__builtin_popcountll(sample.register_mask);
    sample.stack.size = TM_MIN(attempt->bytes.size, MOST_STACK);
    sample.stack.data = attempt->bytes.data + attempt->bytes.size - sample.stack.size;
    for (uint64_t address = BASE; address < BASE + MOST_CODE; address += STEP) {
        for (size_t i = 0; i < TM_COUNT(registers); i++)
            registers[i] = address;
        tm_unwind(unwinder, &sample);
    }
    tm_unwinder_warn(unwinder);
}

/* What a symbol server may answer: a packed symbol file, or a pointer. */
static void run_stand_ins(struct tm_pool *pool, struct attempt *attempt, struct tm_error *error)
{
    enum { MOST_UNPACKED = 1 << 20 };
    tm_describe_pointer(pool, tm_read_pointer_file(pool, tm_source_of_bytes(pool, attempt->bytes)));
    struct tm_source *source =
        tm_unpack_symbols(pool, tm_source_of_region(pool, region_of(pool, attempt->bytes)), error);
    if (source)
        tm_source_peek(source, MOST_UNPACKED);
}

/* What a batch reads back from its folder: a line of the manifest, the journal, and a GC table. */
static void run_manifest(struct tm_pool *pool, struct attempt *attempt, struct tm_error *error)
{
    struct tm_entry entry;
    if (tm_parse_entry(pool, tm_copy(pool, attempt->bytes.data, attempt->bytes.size), &entry, error))
        tm_put_entry(&(struct tm_text){.pool = pool}, &entry);
    int fd = region_of(pool, attempt->bytes).fd;
    struct tm_journal journal = {.pool = pool, .path = "", .fd = fd, .names = tm_interner_make(pool)};
    if (tm_journal_load(&journal, error))
        tm_journal_find(&journal, "app");
    struct tm_label_chooser chooser = {.choice = &(struct tm_label_choice){0}, .keys = tm_interner_make(pool)};
    struct tm_pause_groups sum = {
        .filter = &(struct tm_gc_filter){0}, .chooser = &chooser, .names = tm_interner_make(pool)};
    tm_add_stored_pauses(&sum, &(struct tm_pause_input){.pool = pool}, tm_format(pool, "/proc/self/fd/%d", fd), NULL,
                         error);
}

static void run_providers(struct tm_pool *pool, struct attempt *attempt, struct tm_error *error)
{
    tm_parse_providers(pool, tm_copy(pool, attempt->bytes.data, attempt->bytes.size), &(tm_providers){0},
                       &attempt->notes, error);
}

static const struct target targets[] = {
    {"nettrace", run_trace, .extension = ".nettrace"},
    {"etl", run_trace, .extension = ".etl"},
    {"gcdump", run_trace, .extension = ".gcdump"},
    {"perf-data", run_trace, .extension = "perf.data"},
    {"perf-script", run_trace, .extension = ".perf"},
    {"payloads", run_payloads},
    {"unpackers", run_unpackers},
    {"diagsession", run_diagsession},
    {"pprof", run_profile, .extension = ".pb"},
    {"folded", run_profile, .extension = ".folded"},
    {"speedscope", run_profile, .extension = ".speedscope.json"},
    {"pdb", run_symbols, .open = tm_pdb_open},
    {"managed-pdb", run_symbols, .open = tm_managed_pdb_open},
    {"elf", run_elf},
    {"unwinder", run_unwinder},
    {"jitdump", run_symbols, .open = tm_jitdump_open},
    {"kallsyms", run_symbols, .open = tm_kallsyms_open},
    {"map", run_symbols, .open = tm_map_file_open},
    {"stand-ins", run_stand_ins},
    {"manifest", run_manifest},
    {"providers", run_providers},
};

static bool attempt_once(struct tm_pool *pool, void *context, struct tm_error *error)
{
    struct attempt *attempt = context;
    attempt->notes.pool = pool;
    attempt->target->run(pool, attempt, error);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && i < TM_COUNT(targets); i++) {
        if (strcmp(name, targets[i].name) != 0)
            continue;
        struct tm_pool *pool = tm_pool_create(MEMORY_LIMIT);
        struct tm_error error = {0};
        struct attempt attempt = {.target = &targets[i],
                                  .bytes = {.data = data, .size = size},
                                  .writes_all = getenv("FUZZ_WRITE_ALL") != NULL,
                                  .choices = crc32_z(0, data, size)};
        watchdog_start();
        tm_pool_try(pool, attempt_once, &attempt, &error);
        tm_pool_destroy(pool);
        watchdog_stop();
        return 0;
    }
    fputs("set FUZZ_TARGET to the name of a target\n", stderr);
    exit(2);
}
