#include "cli/urls.h"

#include <strings.h>
#include <unistd.h>

#include "cli/option.h"

struct service {
    const char *scheme;
    const char *print; /* a command that writes one file to standard output */
    const char *mount;
};

static const struct service services[] = {
    {.scheme = "s3://", .print = "aws s3 cp URL -", .mount = "mount-s3 BUCKET DIR"},
    {.scheme = "gs://", .print = "gcloud storage cat URL", .mount = "gcsfuse BUCKET DIR"},
    {.scheme = "hdfs://", .print = "hdfs dfs -cat URL", .mount = "rclone mount REMOTE:PATH DIR"},
    {.scheme = "http://", .print = "curl -fsSL URL", .mount = "rclone mount REMOTE:PATH DIR"},
    {.scheme = "https://", .print = "curl -fsSL URL", .mount = "rclone mount REMOTE:PATH DIR"},
};

static const struct service any_other_service = {.print = "rclone cat REMOTE:PATH",
                                                 .mount = "rclone mount REMOTE:PATH DIR"};

static bool has_scheme(const char *word, const char *scheme)
{
    return strncasecmp(word, scheme, strlen(scheme)) == 0;
}

static const struct service *service_of(const char *url)
{
    for (size_t i = 0; i < TM_COUNT(services); i++)
        if (has_scheme(url, services[i].scheme))
            return &services[i];
    return &any_other_service;
}

/* A scheme of one letter is a Windows drive. */
static bool is_url(const char *word)
{
    size_t size = strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-");
    return size > 1 && tm_starts_with(word + size, "://") && access(word, F_OK) != 0;
}

bool tm_check_input_is_local(const char *word, struct tm_error *error)
{
    if (!is_url(word))
        return true;
    if (has_scheme(word, "file://"))
        return tm_fail(error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET, "is a URL; give the path without file://");
    const struct service *service = service_of(word);
    return tm_fail(
        error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET,
        "is a URL, and tracemill does not fetch its inputs. Pipe one trace in, as in `%s | tracemill top -`. "
        "For several, or a folder, mount them with `%s` and give paths in DIR",
        service->print, service->mount);
}

bool tm_check_output_is_local(const char *word, struct tm_error *error)
{
    return !is_url(word) ||
           tm_fail_usage(error, "-o takes a local path, and %s is a URL; write to a path, and copy the result there",
                         word);
}
