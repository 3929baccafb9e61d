#include "cli/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/time_units.h"
#include "io/source.h"

#define REDRAW_INTERVAL (200 * TM_MILLISECOND)
#define CLEAR_LINE "\r\033[K"

bool tm_shows_progress(const struct tm_call *call)
{
    const char *terminal = getenv("TERM");
    return !call->quiet && isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void tm_put_recorded(struct tm_text *out, struct tm_recorder_state state, int64_t duration, uint64_t size)
{
    tm_putf(out, "%.1f s", (double)state.elapsed / 1e9);
    if (duration)
        tm_putf(out, " of %g s", (double)duration / 1e9);
    if (state.samples)
        tm_putf(out, ", %" PRIu64 " samples", state.samples);
    tm_putf(out, ", %" PRIu64 " events, %.1f MB", state.events, (double)size / (1 << 20));
}

static bool can_draw(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    bool is_in_background = foreground > 0 && foreground != getpgrp();
    return !is_in_background && poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) > 0;
}

void tm_progress_show(struct tm_progress *progress, struct tm_recorder_state state, int64_t duration, uint64_t size)
{
    int64_t now = tm_monotonic_now();
    if (!progress->is_shown || now - progress->last_drawn < REDRAW_INTERVAL || !can_draw())
        return;
    progress->last_drawn = now;
    progress->is_drawn = true;
    char buffer[512]; /* more than any line, so it needs no pool */
    struct tm_text line = {.data = buffer, .capacity = sizeof buffer};
    tm_putf(&line, CLEAR_LINE "%s: ", state.activity);
    tm_put_recorded(&line, state, duration, size);
    if (!state.ending)
        tm_put(&line, "; Ctrl-C ends it");
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col)
        line.size = TM_MIN(line.size, strlen(CLEAR_LINE) + window.ws_col - 1);
    tm_write_all(STDERR_FILENO, line.data, line.size);
}

void tm_progress_clear(struct tm_progress *progress)
{
    if (progress->is_drawn && can_draw())
        tm_write_all(STDERR_FILENO, CLEAR_LINE, strlen(CLEAR_LINE));
    progress->is_drawn = false;
}
