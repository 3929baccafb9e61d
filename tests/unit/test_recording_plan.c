/* The table of recipes, and what `record` turns on for each choice. */
#include "support.h"

#include "event/catalog.h"
#include "profiles/kinds.h"
#include "profiles/recording_plan.h"

#define HEAP_COLLECT UINT64_C(0x800000)

/* `profiles` and `providers` may be NULL. */
static bool try_plan(struct tm_pool *pool, const char *profiles, const char *providers, bool has_kernel_samples,
                     struct tm_recording_plan *plan)
{
    struct tm_recording_choice choice = {.has_kernel_samples = has_kernel_samples};
    if (profiles)
        TM_PUSH(pool, &choice.profiles, profiles);
    if (providers)
        TM_PUSH(pool, &choice.providers, providers);
    struct tm_notes notes = {.pool = pool};
    struct tm_error error;
    return tm_plan_recording(pool, &choice, plan, &notes, &error);
}

static struct tm_recording_plan plan_of(struct tm_pool *pool, const char *profiles, const char *providers)
{
    struct tm_recording_plan plan;
    assert_true(try_plan(pool, profiles, providers, true, &plan));
    return plan;
}

/* All zero, with no arguments, if it is not there. */
static struct tm_provider provider_named(tm_providers providers, const char *name)
{
    TM_EACH(const struct tm_provider, provider, &providers)
        if (strcmp(provider->name, name) == 0)
            return *provider;
    return (struct tm_provider){.arguments = ""};
}

static struct tm_provider runtime_of(struct tm_recording_plan plan)
{
    return provider_named(plan.providers, TM_RUNTIME_PROVIDER);
}

POOL_TEST(each_profile_has_the_recipe_of_its_name)
{
    for (const struct tm_profile_kind *kind = tm_profile_kinds; kind->name; kind++)
        if (!kind->prefix)
            assert_string_equal(tm_recipes[kind->recipe].name, kind->name);
}

POOL_TEST(the_plan_for_each_recipe_has_all_that_the_recipe_needs)
{
    for (const struct tm_recipe *recipe = tm_recipes; recipe < tm_recipes + TM_RECIPES; recipe++) {
        assert_non_null(recipe->name);
        tm_providers needed = {0};
        struct tm_notes notes = {.pool = pool};
        struct tm_error error;
        assert_true(tm_parse_providers(pool, recipe->providers, &needed, &notes, &error));
        struct tm_recording_plan plan;
        assert_true(try_plan(pool, recipe->name, NULL, false, &plan));
        TM_EACH(const struct tm_provider, need, &needed) {
            struct tm_provider got =
                provider_named(recipe->is_snapshot ? plan.snapshot_providers : plan.providers, need->name);
            assert_int_equal(got.keywords & need->keywords, need->keywords);
            assert_true(got.level >= need->level);
            assert_string_equal(got.arguments, need->arguments);
        }
    }
}

static bool has_sampler(struct tm_recording_plan plan)
{
    TM_EACH(const struct tm_provider, provider, &plan.providers)
        if (strcmp(provider->name, TM_SAMPLER_PROVIDER) == 0)
            return true;
    return false;
}

POOL_TEST(the_runtimes_sampler_runs_only_where_it_is_needed)
{
    assert_false(has_sampler(plan_of(pool, NULL, NULL)));
    assert_false(has_sampler(plan_of(pool, "cpu,Alloc,live,waits,heap", NULL)));
    assert_true(has_sampler(plan_of(pool, "wall", NULL)));
    assert_true(has_sampler(plan_of(pool, "latency", NULL)));
    assert_true(has_sampler(plan_of(pool, NULL, TM_SAMPLER_PROVIDER)));
    struct tm_recording_plan denied;
    assert_true(try_plan(pool, NULL, NULL, false, &denied));
    assert_true(has_sampler(denied));
}

POOL_TEST(only_the_snapshots_session_forces_a_collection)
{
    assert_false(plan_of(pool, NULL, NULL).takes_snapshot);
    struct tm_recording_plan plan = plan_of(pool, "retained", NULL);
    assert_true(plan.takes_snapshot);
    assert_int_equal(runtime_of(plan).keywords & HEAP_COLLECT, 0);
    assert_int_equal(provider_named(plan.snapshot_providers, TM_RUNTIME_PROVIDER).keywords, 0x1980001);
}

POOL_TEST(no_event_is_skipped_that_the_user_asks_for)
{
    assert_int_not_equal(runtime_of(plan_of(pool, "latency", "Shop")).skipped.count, 0);
    assert_int_equal(runtime_of(plan_of(pool, "event:GC/Join", NULL)).skipped.count, 0);
    assert_int_equal(runtime_of(plan_of(pool, NULL, TM_RUNTIME_PROVIDER ":0x8000")).skipped.count, 0);
}

POOL_TEST(no_event_is_skipped_that_an_answer_reads)
{
    struct tm_event_ids skipped = runtime_of(plan_of(pool, NULL, NULL)).skipped;
    for (size_t i = 0; i < skipped.count; i++) {
        struct tm_event_type type = {.provider = TM_RUNTIME_PROVIDER, .name = "", .id = skipped.at[i]};
        tm_classify(pool, &type);
        assert_int_equal(type.kind, TM_EVENT_OTHER);
    }
}

POOL_TEST(the_users_arguments_replace_a_recipes)
{
    struct tm_recording_plan plan = plan_of(pool, NULL, "System.Runtime:::EventCounterIntervalSec=5");
    assert_string_equal(provider_named(plan.providers, "System.Runtime").arguments, "EventCounterIntervalSec=5");
}

POOL_TEST(unknown_names_are_refused)
{
    struct tm_recording_plan plan;
    assert_false(try_plan(pool, "cpu,memory", NULL, true, &plan));
    assert_false(try_plan(pool, "", NULL, true, &plan));
    assert_false(try_plan(pool, "event:Shop-*/Paid", NULL, true, &plan));
    assert_true(try_plan(pool, "event:Shop-*/Paid", "Shop-A", true, &plan));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_profile_has_the_recipe_of_its_name),
        cmocka_unit_test(the_plan_for_each_recipe_has_all_that_the_recipe_needs),
        cmocka_unit_test(the_runtimes_sampler_runs_only_where_it_is_needed),
        cmocka_unit_test(only_the_snapshots_session_forces_a_collection),
        cmocka_unit_test(no_event_is_skipped_that_the_user_asks_for),
        cmocka_unit_test(no_event_is_skipped_that_an_answer_reads),
        cmocka_unit_test(the_users_arguments_replace_a_recipes),
        cmocka_unit_test(unknown_names_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
