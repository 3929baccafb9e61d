/* Simulated fleets: how often a trend cries wolf, and how often it misses a step or a drift. */
#include <math.h>

#include "fleet/trend/trend.h"
#include "support.h"

static const int64_t DAY = INT64_C(86400) * 1000000000;
enum { SAMPLES = 20000, CULPRIT = 2, ROUNDS = 40, DRIFT_ROUNDS = 20 };

/* On host 0, the culprit's weight is multiplied by `factor` for `length` days from `day`, and again from `again`
 * to the end. On every host, one function in ten, and the culprit, weigh `rhythm` times as much on `days_off` days
 * of each week. From day `second`, the culprit's weight on host 0 is multiplied by `factor` once more. From day
 * `drift_from` to day `drift_to`, it moves evenly to `drift` times as much. */
struct fleet {
    unsigned hosts, days, functions;
    unsigned day, length, again;
    double factor;
    unsigned days_off;
    double rhythm;
    unsigned second, drift_from, drift_to;
    double drift;
};

static double normal(uint64_t *seed)
{
    double sum = 0;
    for (int i = 0; i < 6; i++)
        sum += (double)random_below(seed, 1 << 20) / (1 << 20);
    return (sum - 3) * sqrt(2);
}

static bool is_changed(struct fleet fleet, unsigned day)
{
    return (day >= fleet.day && day < fleet.day + fleet.length) || (fleet.again && day >= fleet.again);
}

static bool is_edge(struct fleet fleet, unsigned day)
{
    return day > 0 && (is_changed(fleet, day) != is_changed(fleet, day - 1) || day == fleet.second);
}

static double culprit_factor(struct fleet fleet, unsigned day)
{
    double factor = is_changed(fleet, day) ? fleet.factor : 1;
    if (fleet.second && day >= fleet.second)
        factor *= fleet.factor;
    if (fleet.drift_to && day > fleet.drift_from)
        factor *=
            1 + (fleet.drift - 1) * fmin(1, (double)(day - fleet.drift_from) / (fleet.drift_to - fleet.drift_from));
    return factor;
}

/* Weights fall with rank. Each host has its own mix, each day moves a function by 5%, or one in five by 25%, and
 * sampling adds its noise. */
static struct tm_trend simulate(struct tm_pool *pool, struct fleet fleet, uint64_t seed)
{
    struct tm_trend_question question = {.every = DAY, .least_percent = 0.5, .counts_samples = true};
    unsigned weekday = (unsigned)(seed % 7);
    double *usual = TM_ARRAY(pool, double, fleet.functions);
    for (unsigned id = 0; id < fleet.functions; id++)
        TM_PUSH(pool, &question.names, tm_format(pool, "f%u", id));
    for (unsigned host = 0; host < fleet.hosts; host++) {
        for (unsigned id = 0; id < fleet.functions; id++)
            usual[id] = SAMPLES / log(fleet.functions) / (id + 1) * exp(0.2 * normal(&seed));
        for (unsigned day = 0; day < fleet.days; day++) {
            struct tm_trend_weight *weights = TM_ARRAY(pool, struct tm_trend_weight, fleet.functions);
            struct tm_trend_trace trace = {.group = tm_format(pool, "h%u", host),
                                           .start_utc = day * DAY,
                                           .weights = weights,
                                           .weight_count = fleet.functions};
            for (unsigned id = 0; id < fleet.functions; id++) {
                double weight = usual[id] * exp((id % 5 == 4 ? 0.25 : 0.05) * normal(&seed));
                if (host == 0 && id == CULPRIT)
                    weight *= culprit_factor(fleet, day);
                if (id % 10 == CULPRIT && (day + weekday) % 7 < fleet.days_off)
                    weight *= fleet.rhythm;
                weights[id].function = id;
                weights[id].self = llround(fmax(0, weight + sqrt(weight) * normal(&seed)));
                trace.total += weights[id].self;
            }
            TM_PUSH(pool, &question.traces, trace);
        }
    }
    return tm_find_trend(pool, &question);
}

struct score {
    unsigned found, false_alarms; /* rounds in which each step was found on its day, and those with any other */
    unsigned drifts;              /* rounds in which the culprit's drift was found; any other is a false alarm */
};

static struct score score_of(struct tm_pool *parent, struct fleet fleet, unsigned rounds)
{
    struct score score = {0};
    for (unsigned round = 0; round < rounds; round++) {
        struct tm_pool *pool = tm_pool_child(parent);
        struct tm_trend trend = simulate(pool, fleet, round);
        bool has_false_alarm = false, has_drift = false;
        unsigned edges = 0, found = 0, drifts = 0;
        for (unsigned day = 0; day < fleet.days; day++)
            edges += is_edge(fleet, day);
        TM_EACH(const struct tm_trend_change, change, &trend.changes) {
            bool is_culprit = strcmp(change->group, "h0") == 0 && strcmp(change->function, "f2") == 0;
            if (is_culprit && fleet.drift_to && tm_is_drift(change)) {
                has_drift |= !change->follows_others;
                drifts++;
                continue;
            }
            bool is_cause = is_culprit && !tm_is_drift(change) && is_edge(fleet, (unsigned)(change->since_utc / DAY));
            found += is_cause && change < trend.changes.at + edges + drifts && !change->follows_others;
            has_false_alarm |= !is_cause && !change->follows_others;
        }
        score.found += found && found == edges;
        score.drifts += has_drift;
        score.false_alarms += has_false_alarm;
        tm_pool_destroy(pool);
    }
    print_message("steps in %u, a drift in %u and false alarms in %u of %u fleets\n", score.found, score.drifts,
                  score.false_alarms, rounds);
    return score;
}

POOL_TEST(noise_is_no_step)
{
    assert_in_range(score_of(pool, (struct fleet){.hosts = 1, .days = 6, .functions = 200}, 200).false_alarms, 0, 4);
    assert_in_range(score_of(pool, (struct fleet){.hosts = 20, .days = 7, .functions = 100}, 100).false_alarms, 0, 2);
    assert_in_range(score_of(pool, (struct fleet){.hosts = 5, .days = 30, .functions = 100}, 100).false_alarms, 0, 2);
    assert_int_equal(score_of(pool, (struct fleet){.hosts = 50, .days = 14, .functions = 2000}, 2).false_alarms, 0);
}

POOL_TEST(a_spike_is_no_step)
{
    for (unsigned length = 1; length <= 2; length++) {
        for (unsigned day = 0; day + length <= 10; day++) {
            struct fleet fleet = {.hosts = 3, .days = 10, .functions = 50, .day = day, .length = length, .factor = 8};
            struct score score = score_of(pool, fleet, 3);
            assert_int_equal(score.found + score.false_alarms, 0);
        }
    }
}

POOL_TEST(a_step_is_found_and_what_it_moves_is_told_apart)
{
    static const double factors[] = {1.5, 2, 20, 0.3};
    for (size_t i = 0; i < TM_COUNT(factors); i++) {
        struct fleet fleet = {.hosts = 10, .days = 14, .functions = 100, .day = 9, .length = 5, .factor = factors[i]};
        struct score score = score_of(pool, fleet, ROUNDS);
        assert_in_range(score.found, ROUNDS - 2, ROUNDS);
        assert_in_range(score.false_alarms, 0, 2);
    }
}

POOL_TEST(a_step_that_is_undone_or_comes_back_is_found)
{
    static const struct fleet fleets[] = {
        {.hosts = 1, .days = 16, .functions = 30, .day = 0, .length = 6, .again = 12, .factor = 3},
        {.hosts = 1, .days = 20, .functions = 30, .day = 5, .length = 5, .again = 15, .factor = 3},
        {.hosts = 3, .days = 12, .functions = 30, .day = 3, .length = 3, .again = 9, .factor = 3},
        {.hosts = 1, .days = 90, .functions = 30, .day = 40, .length = 4, .factor = 2},
    };
    for (size_t i = 0; i < TM_COUNT(fleets); i++) {
        struct score score = score_of(pool, fleets[i], ROUNDS);
        assert_in_range(score.found, ROUNDS - 4, ROUNDS);
        assert_in_range(score.false_alarms, 0, 2);
    }
}

POOL_TEST(a_weekly_rhythm_is_no_step_and_hides_none)
{
    for (unsigned days_off = 1; days_off <= 3; days_off++) {
        for (unsigned days = 21; days <= 42; days += 21) {
            struct fleet fleet = {.hosts = 1, .days = days, .functions = 30, .days_off = days_off, .rhythm = 0.3};
            assert_in_range(score_of(pool, fleet, ROUNDS).false_alarms, 0, 2);
            fleet.day = days / 2;
            fleet.length = days;
            fleet.factor = 2;
            struct score score = score_of(pool, fleet, ROUNDS);
            assert_in_range(score.found, ROUNDS - 4, ROUNDS);
            assert_in_range(score.false_alarms, 0, 3);
        }
    }
}

POOL_TEST(two_steps_in_one_direction_are_no_drift)
{
    struct fleet fleet = {
        .hosts = 1, .days = 30, .functions = 30, .day = 10, .length = 30, .second = 20, .factor = 1.5};
    struct score score = score_of(pool, fleet, ROUNDS);
    assert_in_range(score.found, ROUNDS - 2, ROUNDS);
    assert_in_range(score.false_alarms, 0, 2);
}

POOL_TEST(a_drift_is_found_and_is_no_step)
{
    static const struct fleet fleets[] = {
        {.hosts = 1, .days = 30, .functions = 30, .drift_to = 29, .drift = 2},
        {.hosts = 1, .days = 60, .functions = 30, .drift_to = 59, .drift = 0.3},
        {.hosts = 1, .days = 60, .functions = 30, .drift_from = 20, .drift_to = 40, .drift = 2},
        {.hosts = 1, .days = 28, .functions = 30, .drift_to = 27, .drift = 2, .days_off = 2, .rhythm = 0.3},
    };
    for (size_t i = 0; i < TM_COUNT(fleets); i++) {
        struct score score = score_of(pool, fleets[i], DRIFT_ROUNDS);
        assert_in_range(score.drifts, DRIFT_ROUNDS - 2, DRIFT_ROUNDS);
        assert_in_range(score.false_alarms, 0, 4);
    }
}

POOL_TEST(a_drift_hides_no_step)
{
    static const struct fleet fleets[] = {
        {.hosts = 1, .days = 60, .functions = 30, .drift_to = 59, .drift = 2, .day = 30, .length = 30, .factor = 1.5},
        {.hosts = 1, .days = 60, .functions = 30, .drift_to = 59, .drift = 3, .day = 30, .length = 30, .factor = 0.6},
        {.hosts = 1, .days = 30, .functions = 30, .drift_to = 29, .drift = 2, .day = 27, .length = 3, .factor = 1.5},
    };
    for (size_t i = 0; i < TM_COUNT(fleets); i++) {
        struct score score = score_of(pool, fleets[i], DRIFT_ROUNDS);
        assert_in_range(score.found, DRIFT_ROUNDS - 2, DRIFT_ROUNDS);
        assert_in_range(score.drifts, DRIFT_ROUNDS - 2, DRIFT_ROUNDS);
        assert_in_range(score.false_alarms, 0, 4);
    }
}

/* The share is 5%, then climbs evenly to 10% in the middle third of the time, and stays there. */
POOL_TEST(a_drift_has_its_ends_and_its_size)
{
    for (unsigned third = 20; third <= 320; third *= 4) {
        uint64_t seed = third;
        struct tm_trend_question question = {.every = DAY, .least_percent = 0.1, .focus = "pause"};
        for (unsigned day = 0; day < 3 * third; day++) {
            double share = 0.05 * fmin(2, fmax(1, (double)day / third)) * exp(0.01 * normal(&seed));
            struct tm_trend_trace trace = {
                .group = "all", .start_utc = day * DAY, .total = SAMPLES, .focused = llround(share * SAMPLES)};
            TM_PUSH(pool, &question.traces, trace);
        }
        struct tm_trend trend = tm_find_trend(pool, &question);
        assert_int_equal(trend.changes.count, 1);
        const struct tm_trend_change *drift = trend.changes.at;
        assert_in_range(drift->since_utc / DAY, third - third / 10, third + third / 10);
        assert_in_range(drift->end_utc / DAY, 2 * third - third / 10, 2 * third + third / 10);
        assert_true(fabs(drift->before_percent - 5) < 0.3 && fabs(drift->after_percent - 10) < 0.3);
    }
}

/* A share that is 0 but on one day in five, as the pauses of a program that seldom collects. */
POOL_TEST(spikes_that_line_up_are_no_step)
{
    unsigned false_alarms = 0;
    for (uint64_t round = 0; round < 200; round++) {
        uint64_t seed = round;
        struct tm_trend_question question = {.every = DAY, .least_percent = 0.1, .focus = "pause"};
        for (unsigned day = 0; day < 30; day++) {
            struct tm_trend_trace trace = {.group = "all", .start_utc = day * DAY, .total = SAMPLES};
            trace.focused = random_below(&seed, 5) ? 0 : llround(200 * exp(0.2 * normal(&seed)));
            TM_PUSH(pool, &question.traces, trace);
        }
        false_alarms += tm_find_trend(pool, &question).changes.count > 0;
    }
    print_message("false alarms in %u of 200 series\n", false_alarms);
    assert_in_range(false_alarms, 0, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_is_no_step),
        cmocka_unit_test(a_spike_is_no_step),
        cmocka_unit_test(a_step_is_found_and_what_it_moves_is_told_apart),
        cmocka_unit_test(a_step_that_is_undone_or_comes_back_is_found),
        cmocka_unit_test(a_weekly_rhythm_is_no_step_and_hides_none),
        cmocka_unit_test(two_steps_in_one_direction_are_no_drift),
        cmocka_unit_test(a_drift_is_found_and_is_no_step),
        cmocka_unit_test(a_drift_hides_no_step),
        cmocka_unit_test(a_drift_has_its_ends_and_its_size),
        cmocka_unit_test(spikes_that_line_up_are_no_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
