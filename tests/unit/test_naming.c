#include "support.h"

#include "names/known_frames.h"
#include "symbols/code_map.h"
#include "symbols/names.h"

static const char *found_at(struct tm_code_map *map, uint64_t address, int64_t time)
{
    struct tm_code_hit hit = tm_code_map_find(map, (struct tm_process_id){1}, address, time);
    return hit.event ? hit.event->detail : "none";
}

POOL_TEST(a_reused_address_has_the_name_of_its_time)
{
    struct tm_code_map map = {.pool = pool};
    tm_code_map_add(&map, (struct tm_code_event){100, 50, 90, "rundown", {1}, false});
    tm_code_map_add(&map, (struct tm_code_event){100, 20, 10, "unloaded", {1}, false});
    tm_code_map_add(&map, (struct tm_code_event){90, 40, 20, "loaded", {1}, true});
    tm_code_map_add(&map, (struct tm_code_event){90, 40, 30, "loaded", {1}, false});
    tm_code_map_add(&map, (struct tm_code_event){0, 999, 0, "another process", {2}, true});
    assert_string_equal(found_at(&map, 110, 5), "unloaded");
    assert_string_equal(found_at(&map, 110, 25), "loaded");
    assert_string_equal(found_at(&map, 110, 35), "rundown");
    assert_string_equal(found_at(&map, 150, 35), "none");
}

POOL_TEST(perf_map_names_take_the_runtimes_form)
{
    struct tm_function_name name =
        tm_parse_perf_map_name(pool, "instance int32[] [Shop] Shop.Cart`1[System.__Canon]::Add(class "
                                     "[System.Runtime]System.String,int32[])[OptimizedTier1]");
    assert_string_equal(name.module, "Shop");
    assert_string_equal(name.name, "Shop.Cart`1[System.__Canon].Add");
    assert_string_equal(name.arguments, "(class System.String,int32[])");
    assert_null(tm_parse_perf_map_name(pool, "std::vector<int>::operator[](long)").arguments);
}

static void waits_and_polls_are_known_in_both_styles_of_name(void **state)
{
    assert_int_equal(tm_known_frame("System.Private.CoreLib!System.Threading.Thread.Sleep(int32)").call, TM_CALL_WAIT);
    assert_int_equal(tm_frame_role("System.Threading.Thread.<PollGC>g__PollGCWorker|71_0"), TM_ROLE_GC_POLL);
    assert_int_equal(tm_frame_role("Shop.Thread.Sleep"), TM_ROLE_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reused_address_has_the_name_of_its_time),
        cmocka_unit_test(perf_map_names_take_the_runtimes_form),
        cmocka_unit_test(waits_and_polls_are_known_in_both_styles_of_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
