#include "io/sniff.h"

#include "base/vec.h"
#include "io/encoding.h"

enum { FIRST_TYPE_NAME_END = 128 };

#define GIVE_A_TRACE "; give tracemill a .nettrace, .etl or perf.data file"
#define SERIALIZER "\x14\0\0\0!FastSerialization.1"
#define MAGIC(offset, text) .at = (offset), .bytes = (text), .size = sizeof(text) - 1

static const struct signature {
    size_t at;
    const char *bytes;
    size_t size;
    struct tm_sniffed found;
} signatures[] = {
    {MAGIC(0, "\x1f\x8b"), .found.content = TM_CONTENT_GZIP},
    {MAGIC(0, "\x28\xb5\x2f\xfd"), .found.content = TM_CONTENT_ZSTD},
    {MAGIC(1, "\x2a\x4d\x18"), .found.content = TM_CONTENT_ZSTD}, /* a skippable frame, as pzstd writes first */
    {MAGIC(0, "\3757zXZ\0"), .found.content = TM_CONTENT_XZ},
    {MAGIC(4, "1AY&SY"), .found.content = TM_CONTENT_BZIP2},
    {MAGIC(0, "PK\3\4"), .found.content = TM_CONTENT_ZIP},
    {MAGIC(0, "PK\5\6"), .found.content = TM_CONTENT_ZIP},
    {MAGIC(257, "ustar"), .found.content = TM_CONTENT_TAR},
    {MAGIC(0, "7z\xbc\xaf\x27\x1c"), .found.content = TM_CONTENT_7Z},
    {MAGIC(0, "\xd0\xcf\x11\xe0"), .found.content = TM_CONTENT_COMPOUND},
    {MAGIC(0, "\177ELF"), .found.what = "is a Linux program or core dump, not a trace" GIVE_A_TRACE},
    {MAGIC(0, "MDMP"), .found.what = "is a Windows memory dump, not a trace; open it with dotnet-dump"},
    {MAGIC(0, "version https://git-lfs"),
     .found.what = "is a Git LFS pointer, not the file itself; run `git lfs pull`"},
};

static bool contains(struct tm_span head, const char *text)
{
    return memmem(head.data, head.size, text, strlen(text));
}

enum tm_serialized tm_sniff_serialized(struct tm_source *source)
{
    struct tm_span head = tm_source_peek(source, FIRST_TYPE_NAME_END);
    if (!head.size || !tm_span_has(head, 0, SERIALIZER, TM_MIN(head.size, sizeof SERIALIZER - 1)))
        return TM_NOT_SERIALIZED;
    if (contains(head, "GCHeapDump"))
        return TM_SERIALIZED_HEAP;
    return contains(head, "TraceLog") ? TM_SERIALIZED_INDEX : TM_SERIALIZED_EVENTS;
}

/* PowerShell's `>` decodes a program's output as text, and writes that as UTF-16 or UTF-8. */
static bool is_redirected_trace(struct tm_span head, bool is_text)
{
    return TM_SPAN_HAS(head, 0, "\xff\xfeN\0e\0t\0t\0r\0a\0c\0e\0") || TM_SPAN_HAS(head, 0, "\xef\xbb\xbfNettrace") ||
           ((TM_SPAN_HAS(head, 0, "\xff\xfe") || TM_SPAN_HAS(head, 0, "\xef\xbb\xbf")) && !is_text);
}

bool tm_sniff_signature(struct tm_source *source, struct tm_sniffed *found)
{
    struct tm_span head = tm_source_peek(source, TM_HEAD_SIZE);
    for (size_t i = 0; i < TM_COUNT(signatures); i++) {
        if (tm_span_has(head, signatures[i].at, signatures[i].bytes, signatures[i].size)) {
            *found = signatures[i].found;
            return true;
        }
    }
    return false;
}

const char *tm_describe_unknown(struct tm_source *source)
{
    if (tm_sniff_serialized(source) == TM_SERIALIZED_INDEX)
        return "is an .etlx file, TraceEvent's private index of a trace; give tracemill the "
               ".nettrace or .etl file that it was made from";
    struct tm_span head = tm_source_peek(source, TM_HEAD_SIZE);
    if (!head.size)
        return "is empty; the recording may not have started, or the copy failed";
    bool is_text = tm_is_text(source->pool, head, source->encoding);
    if (is_redirected_trace(head, is_text))
        return "is a trace that was rewritten as text, as PowerShell's `>` does, and cannot be "
               "restored; copy the original file, or redirect in cmd.exe";
    if (!is_text)
        return "is not a trace or an archive that tracemill knows" GIVE_A_TRACE
               ". If it is folded stacks, " TM_ENCODING_ADVICE;
    if (contains(head, "\"traceEvents\""))
        return "is a JSON text file for a profile viewer; give tracemill the trace that it was made from";
    return "is a text file, not a trace" GIVE_A_TRACE;
}
