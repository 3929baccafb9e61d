/* The symbols are those that the compiler wrote for tests/programs/aot. */
#include "support.h"

#include "symbols/aot_names.h"

static const char *const symbols[] = {
    "__start___managedcode",
    "Cases_Cases_P__Main",
    "Cases_Cases_P___c___Main_b__15_0",
    "Cases_Cases_P___c__DisplayClass15_0___Main_b__3",
    "Cases_Cases_P__Order_d__10__MoveNext",
    "S_P_CoreLib_System_Collections_Generic_List_1<Int32>__AddWithResize",
    "S_P_CoreLib_System_Collections_Generic_List_1<Int32>___ctor_1",
    "__stop___managedcode",
    "_ZTV16Cases_Cases_Node",
    "_ZTV13Cases_Cases_P",
    "_ZTV17Cases_Cases_P___c",
    "_ZTV35Cases_Cases_P___c__DisplayClass15_0",
    "_ZTV52S_P_CoreLib_System_Collections_Generic_List_1<Int32>",
    "_ZTV25__Array<Cases_Cases_Node>",
};

static uint64_t address_of(const char *symbol)
{
    for (size_t i = 0; i < TM_COUNT(symbols); i++)
        if (strcmp(symbols[i], symbol) == 0)
            return 0x1000 * (i + 1);
    return 0;
}

static void each_symbol(struct tm_symbol_file *file, tm_symbol_visitor *visit, void *context)
{
    for (size_t i = 0; i < TM_COUNT(symbols); i++)
        visit(context, address_of(symbols[i]), symbols[i]);
}

static struct tm_aot_names *names_of_program(struct tm_pool *pool)
{
    struct tm_symbol_file *file = TM_NEW(pool, struct tm_symbol_file);
    file->each_symbol = each_symbol;
    return tm_aot_names_create(pool, file, "Cases");
}

static const char *method(struct tm_aot_names *names, const char *symbol)
{
    return tm_aot_function(names, address_of(symbol), symbol).name;
}

POOL_TEST(closures_and_state_machines_are_spelled_as_the_runtime_does)
{
    struct tm_aot_names *names = names_of_program(pool);
    assert_string_equal(method(names, "Cases_Cases_P___c___Main_b__15_0"), "Cases.P+<>c.<Main>b__15_0");
    assert_string_equal(method(names, "Cases_Cases_P___c__DisplayClass15_0___Main_b__3"),
                        "Cases.P+<>c__DisplayClass15_0.<Main>b__3");
    assert_string_equal(method(names, "Cases_Cases_P__Order_d__10__MoveNext"), "Cases.P+<Order>d__10.MoveNext");
}

POOL_TEST(generics_and_arrays_are_spelled_as_the_runtime_does)
{
    struct tm_aot_names *names = names_of_program(pool);
    assert_string_equal(method(names, "S_P_CoreLib_System_Collections_Generic_List_1<Int32>__AddWithResize"),
                        "System.Collections.Generic.List`1[System.Int32].AddWithResize");
    assert_string_equal(tm_aot_type(names, address_of("_ZTV52S_P_CoreLib_System_Collections_Generic_List_1<Int32>")),
                        "System.Collections.Generic.List`1[System.Int32]");
    assert_string_equal(tm_aot_type(names, address_of("_ZTV25__Array<Cases_Cases_Node>")), "Cases.Node[]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closures_and_state_machines_are_spelled_as_the_runtime_does),
        cmocka_unit_test(generics_and_arrays_are_spelled_as_the_runtime_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
