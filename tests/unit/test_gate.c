/* Simulated runs of a program: how often `diff --fail-above 5` fails the same code, and how often it misses a
 * regression. */
#include <math.h>

#include "base/text.h"
#include "names/frame_name.h"
#include "support.h"
#include "topics/diff/diff.h"

enum { FUNCTIONS = 40, CULPRIT = 1, ROUNDS = 400, LIMIT = 5, PERIOD = 1000000 };

struct setting {
    unsigned baselines, samples;
    bool is_weighted; /* a sample's weight is exponential, and not the period */
    double machine;   /* the standard deviation of the machine's speed between runs, as a share */
    double factor;    /* of the culprit's weight in the new run; it has 12% of the old total */
};

static double uniform(uint64_t *seed)
{
    return ((double)random_below(seed, 1 << 30) + 0.5) / (1 << 30);
}

static double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

/* Weights fall with rank, and each function's samples arrive at random. */
static struct tm_side simulate_run(struct tm_pool *pool, struct setting setting, double factor, uint64_t *seed)
{
    static const struct tm_value_type columns[] = {{"samples", "count"}, {"cpu", "nanoseconds"}};
    struct tm_profile *profile = tm_profile_create(tm_tree_create(pool), "cpu", columns, TM_COUNT(columns));
    profile->period_type = columns[1];
    profile->period = PERIOD;
    profile->shown_by_user = true;
    double slowness = exp(setting.machine * normal(seed)), harmonic = log(FUNCTIONS) + 0.59;
    for (unsigned rank = 0; rank < FUNCTIONS; rank++) {
        double expected = setting.samples * slowness * (rank == CULPRIT ? factor : 1) / (rank + 1) / harmonic;
        int64_t values[2] = {0};
        double arrival = -log(uniform(seed));
        while (arrival < expected) {
            values[0]++;
            values[1] += setting.is_weighted ? tm_round(-log(uniform(seed)) * PERIOD) : PERIOD;
            arrival -= log(uniform(seed));
        }
        struct tm_node_id stack =
            tm_tree_push_named(profile->tree, (struct tm_node_id){0}, tm_format(pool, "f%u", rank));
        tm_profile_add(profile, (struct tm_sample_key){.stack = stack}, values);
    }
    return (struct tm_side){.profile = profile};
}

static bool names_culprit(const struct tm_diff *diff)
{
    TM_EACH(const struct tm_change, change, &diff->regressions)
        if (strcmp(change->name, "f1") == 0)
            return true;
    return false;
}

/* The share of comparisons that fail, in percent. With a regression, a failure counts only if it names it. */
static double failures(struct tm_pool *pool, struct setting setting)
{
    uint64_t seed = 1;
    int64_t failed = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct tm_pool *scratch = tm_pool_child(pool);
        tm_sides sides = {0};
        for (unsigned run = 0; run <= setting.baselines; run++) {
            struct tm_side side = simulate_run(scratch, setting, run == setting.baselines ? setting.factor : 1, &seed);
            TM_PUSH(scratch, &sides, side);
        }
        struct tm_error error;
        const struct tm_diff *diff =
            tm_diff_of(scratch, &sides, &(struct tm_diff_question){.has_limit = true, .limit = LIMIT}, &error);
        assert_non_null(diff);
        failed += diff->fails && (setting.factor == 1 || names_culprit(diff));
        tm_pool_destroy(scratch);
    }
    double percent = tm_percent(failed, ROUNDS);
    print_message("%u baselines, %u %s samples, machine %.0f%%, factor %g: %.2f%% fail\n", setting.baselines,
                  setting.samples, setting.is_weighted ? "weighted" : "even", 100 * setting.machine, setting.factor,
                  percent);
    return percent;
}

POOL_TEST(sampling_error_is_no_growth)
{
    assert_true(failures(pool, (struct setting){.baselines = 1, .samples = 200, .factor = 1}) <= 1);
    assert_true(failures(pool, (struct setting){.baselines = 1, .samples = 2000, .factor = 1}) <= 1);
    assert_true(failures(pool, (struct setting){.baselines = 1, .samples = 2000, .is_weighted = true, .factor = 1}) <=
                1);
}

POOL_TEST(baselines_show_what_the_machine_varies)
{
    struct setting setting = {.baselines = 1, .samples = 2000, .machine = 0.1, .factor = 1};
    assert_true(failures(pool, setting) >= 20);
    setting.baselines = 3;
    assert_true(failures(pool, setting) <= 7);
    setting.baselines = 5;
    assert_true(failures(pool, setting) <= 5);
}

POOL_TEST(a_function_that_doubles_is_named)
{
    assert_true(failures(pool, (struct setting){.baselines = 1, .samples = 2000, .factor = 2}) >= 99);
    assert_true(failures(pool, (struct setting){.baselines = 3, .samples = 2000, .machine = 0.1, .factor = 2}) >= 90);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sampling_error_is_no_growth),
        cmocka_unit_test(baselines_show_what_the_machine_varies),
        cmocka_unit_test(a_function_that_doubles_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
