#include "write/formats.h"

#include <strings.h>

const struct tm_format tm_formats[] = {
    {.name = "pprof",
     .extension = ".pb.gz",
     .summary = "for go tool pprof, Pyroscope and Parca",
     .profile = true,
     .lines = true,
     .labels = true,
     .gzipped = true,
     .aggregates = true,
     .write = tm_pprof_write},
    {.name = "html",
     .extension = ".html",
     .also = ".htm",
     .summary = "one page with a flame graph of every profile",
     .profile = true,
     .lines = true,
     .overview = true,
     .aggregates = true,
     .pairs = true,
     .write = tm_html_write},
    {.name = "chromium",
     .extension = ".chromium.json",
     .summary = "stacks and collections in time, for Perfetto",
     .profile = true,
     .timeline = true,
     .collections = true,
     .replaces_extension = true,
     .strains_viewers = true,
     .write = tm_chromium_write},
    {.name = "firefox",
     .extension = ".firefox.json",
     .summary = "threads, markers and the heap in time, for the Firefox Profiler",
     .profile = true,
     .timeline = true,
     .markers = true,
     .lines = true,
     .aggregates = true,
     .write = tm_firefox_write},
    {.name = "speedscope",
     .extension = ".speedscope.json",
     .also = ".json",
     .summary = "all threads together, then each in time order",
     .profile = true,
     .timeline = true,
     .lines = true,
     .replaces_extension = true,
     .aggregates = true,
     .strains_viewers = true,
     .write = tm_speedscope_write},
    {.name = "folded",
     .extension = ".folded",
     .also = ".collapsed",
     .summary = "a line for each stack, for flamegraph.pl",
     .profile = true,
     .aggregates = true,
     .pairs = true,
     .write = tm_folded_write},
    {.name = "gc-csv",
     .extension = ".gc.csv",
     .also = ".csv",
     .summary = "a row for each garbage collection",
     .collections = true,
     .write = tm_gc_csv_write},
    {0},
};

const struct tm_format *tm_format_named(const char *name)
{
    for (const struct tm_format *format = tm_formats; format->name; format++)
        if (strcasecmp(name, format->name) == 0)
            return format;
    return NULL;
}

const struct tm_format *tm_format_of_path(struct tm_pool *pool, const char *path)
{
    if (tm_ends_with(path, ".gz") || tm_ends_with(path, ".zst"))
        path = tm_copy(pool, path, (size_t)(strrchr(path, '.') - path));
    for (const struct tm_format *format = tm_formats; format->name; format++)
        if (tm_ends_with(path, format->extension) || (format->also && tm_ends_with(path, format->also)))
            return format;
    return tm_formats;
}
