/* Samples a child of this program, and reads the trace back. Nothing here depends on how busy the machine is: the child
 * works for set amounts of processor time, and the margins are wide. */
#include "support.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "decode/nettrace/nettrace.h"
#include "event/recorder.h"
#include "record/kernel/events.h"
#include "record/kernel/rate.h"
#include "record/kernel/sampler.h"
#include "record/kernel/threads.h"

#define MS INT64_C(1000000)

enum { RATE = 1000, LIGHT_THREADS = 200 };

struct recording {
    struct tm_text file;
    struct tm_notes notes;
    struct tm_stream stream;
    uint64_t taken, written; /* samples of a known thread, and all in the file */
    tm_strings texts;        /* the payloads of the other events, without their zeros */
};

static int go_ahead; /* in the child: a pipe that closes when it may work */
static int is_ready; /* in the child: a pipe that it closes when its threads are there */

static void wait_for_sampler(void)
{
    char byte;
    while (read(go_ahead, &byte, 1) > 0)
        continue;
}

static void begin(void)
{
    close(is_ready);
    wait_for_sampler();
}

static int64_t thread_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static __attribute__((noinline, no_sanitize("thread"))) void spin_for(int64_t duration)
{
    volatile uint64_t sum = 0;
    for (int64_t end = thread_time() + duration; thread_time() < end;)
        for (unsigned i = 0; i < 20000; i++)
            sum = sum + i;
}

static void *work_under_a_name(void *unused)
{
    prctl(PR_SET_NAME, "latecomer");
    spin_for(200 * MS);
    return NULL;
}

static void start_a_thread(void)
{
    begin();
    pthread_t thread;
    pthread_create(&thread, NULL, work_under_a_name, NULL);
    pthread_join(thread, NULL);
}

static void start_a_process(void)
{
    begin();
    pid_t child = fork();
    if (!child) {
        work_under_a_name(NULL);
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

static void *work_a_little(void *unused)
{
    wait_for_sampler();
    spin_for(2 * MS);
    return NULL;
}

static void run_light_threads(void)
{
    pthread_t threads[LIGHT_THREADS];
    for (size_t i = 0; i < TM_COUNT(threads); i++)
        pthread_create(&threads[i], NULL, work_a_little, NULL);
    begin();
    for (size_t i = 0; i < TM_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
}

static void work_in_the_kernel(void)
{
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    begin();
    for (int64_t end = thread_time() + 300 * MS; thread_time() < end && read(zeros, buffer, sizeof buffer) > 0;)
        continue;
}

static void append(void *context, const void *data, size_t size)
{
    tm_put_bytes(context, data, size);
}

static void declare(void *context, struct tm_event_type *type)
{
    type->in_order = 1;
}

static void take(void *context, const struct tm_event *event)
{
    struct recording *recording = context;
    if (event->type->id == TM_RECORDED_SAMPLE) {
        recording->written++;
        recording->taken += event->tid != TM_THREAD_ID_LIMIT;
        return;
    }
    struct tm_text text = {.pool = recording->file.pool};
    for (size_t i = 0; i < event->payload.size; i++)
        if (event->payload.data[i])
            tm_put_char(&text, (char)event->payload.data[i]);
    TM_PUSH(text.pool, &recording->texts, tm_text_string(&text));
}

static void take_watermark(void *context, int64_t time)
{
}

static void drain(void *context)
{
}

static void read_back(struct tm_pool *pool, struct recording *recording)
{
    recording->stream = (struct tm_stream){
        .pool = pool,
        .notes = &recording->notes,
        .stacks = tm_stacks_make(pool),
        .consumer = {
            .context = recording, .declare = declare, .event = take, .watermark = take_watermark, .drain = drain}};
    struct tm_error error;
    if (!tm_nettrace_decode(tm_source_of_bytes(pool, tm_text_span(&recording->file)), &recording->stream, &error))
        fail_msg("%s", error.message);
}

static bool mentions(const struct recording *recording, const char *text)
{
    TM_EACH(const char *const, each, &recording->texts)
        if (strstr(*each, text))
            return true;
    return false;
}

/* The child works once `*release` is closed. */
static pid_t start_child(void (*work)(void), int *release)
{
    int start[2], ready[2];
    assert_int_equal(pipe(start), 0);
    assert_int_equal(pipe(ready), 0);
    pid_t child = fork();
    if (!child) {
        close(start[1]);
        go_ahead = start[0];
        is_ready = ready[1];
        work();
        _exit(0);
    }
    close(start[0]);
    close(ready[1]);
    char byte;
    assert_int_equal(read(ready[0], &byte, 1), 0);
    close(ready[0]);
    *release = start[1];
    return child;
}

static bool has_ended(pid_t child)
{
    siginfo_t ending = {0};
    return waitid(P_PID, (id_t)child, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid == child;
}

static struct recording *record(struct tm_pool *pool, void (*work)(void), uint32_t rate)
{
    struct recording *recording = TM_NEW(pool, struct recording);
    recording->file.pool = recording->notes.pool = pool;
    int release;
    pid_t child = start_child(work, &release);
    struct tm_trace_writer *writer = tm_trace_writer_create(
        pool, &(struct tm_trace_writer_options){.pid = (uint32_t)child, .context = &recording->file, .write = append});
    struct tm_error error;
    struct tm_sampler *sampler = tm_sampler_open(pool, (uint32_t)child, rate, writer, &recording->notes, &error);
    close(release);
    if (!sampler)
        fail_msg("%s", error.message);
    while (!has_ended(child)) {
        tm_sampler_drain(sampler);
        usleep(10000);
    }
    tm_sampler_finish(sampler);
    waitpid(child, NULL, 0);
    tm_trace_writer_finish(writer);
    read_back(pool, recording);
    return recording;
}

POOL_TEST(a_new_thread_is_followed_and_named)
{
    const struct recording *recording = record(pool, start_a_thread, RATE);
    assert_true(recording->taken >= 20);
    assert_true(recording->written >= 150);
    assert_true(mentions(recording, "latecomer"));
    assert_true(mentions(recording, "spin_for"));
}

POOL_TEST(a_child_process_is_left_alone)
{
    assert_false(mentions(record(pool, start_a_process, RATE), "latecomer"));
}

/* None of them runs for a period, and together they run for twenty. */
POOL_TEST(threads_that_run_little_are_sampled)
{
    assert_true(record(pool, run_light_threads, 50)->taken >= 3);
}

/* Root samples the kernel, and anyone else gets `[kernel]`. */
POOL_TEST(time_in_the_kernel_is_not_missing)
{
    assert_true(record(pool, work_in_the_kernel, RATE)->written >= 220);
}

POOL_TEST(only_a_long_recording_of_frequent_switches_gets_the_lower_rate)
{
    struct tm_switching service = {.cpu = 2000 * MS, .switches = 20000};
    assert_int_equal(tm_default_sample_rate(service, 0), 99);
    assert_int_equal(tm_default_sample_rate(service, 10000 * MS), 99);
    assert_int_equal(tm_default_sample_rate(service, 9999 * MS), 199);
    assert_int_equal(tm_default_sample_rate((struct tm_switching){.cpu = 2000 * MS, .switches = 4000}, 0), 199);
    assert_int_equal(tm_default_sample_rate((struct tm_switching){.cpu = 100 * MS, .switches = 4000}, 0), 199);
    assert_int_equal(tm_default_sample_rate(tm_read_switching(pool, TM_THREAD_ID_LIMIT), 0), 199);
}

POOL_TEST(a_process_that_is_gone_is_refused)
{
    struct tm_error error;
    assert_null(tm_sampler_open(pool, TM_THREAD_ID_LIMIT, RATE, NULL, NULL, &error));
    assert_string_equal(error.message, "the process has ended");
}

POOL_TEST(a_thread_with_two_events_on_a_processor_counts_once)
{
    struct tm_sampled_threads threads = {.pool = pool};
    struct tm_sampled_thread *thread = tm_sampled_thread(&threads, 7);
    assert_true(tm_sampled_thread_accepts(&threads, thread, 0, 100));
    assert_false(tm_sampled_thread_accepts(&threads, thread, 0, 200));
    assert_true(tm_sampled_thread_accepts(&threads, thread, 63, 263));
    assert_true(tm_sampled_thread_accepts(&threads, thread, 0, 100));
    tm_sampled_thread_remove(&threads, 7);
    assert_int_equal(threads.list.count, 0);
    assert_true(tm_sampled_thread_accepts(&threads, tm_sampled_thread(&threads, 7), 0, 200));
}

int main(void)
{
    const struct CMUnitTest anywhere[] = {
        cmocka_unit_test(a_thread_with_two_events_on_a_processor_counts_once),
        cmocka_unit_test(only_a_long_recording_of_frequent_switches_gets_the_lower_rate)};
    const struct CMUnitTest live[] = {
        cmocka_unit_test(a_new_thread_is_followed_and_named),  cmocka_unit_test(a_child_process_is_left_alone),
        cmocka_unit_test(threads_that_run_little_are_sampled), cmocka_unit_test(time_in_the_kernel_is_not_missing),
        cmocka_unit_test(a_process_that_is_gone_is_refused),
    };
    int failures = cmocka_run_group_tests(anywhere, NULL, NULL);
    struct tm_error error;
    struct perf_event_attr event;
    if (tm_choose_sampling_event(RATE, &event, &error))
        return failures + cmocka_run_group_tests(live, NULL, NULL);
    print_message("The tests with perf events were skipped: %s.\n", error.message);
    return failures;
}
