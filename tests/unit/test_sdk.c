#include "support.h"

#include "base/text.h"
#include "record/launch/sdk.h"

POOL_TEST(the_sdk_is_told_from_the_users_program)
{
    static const struct {
        const char *line;
        enum tm_program_kind kind;
    } cases[] = {
        {"./app run", TM_PROGRAM_OWN},
        {"dotnet App.dll run", TM_PROGRAM_OWN},
        {"/usr/bin/dotnet --roll-forward Major App.dll", TM_PROGRAM_OWN},
        {"dotnet exec --runtimeconfig /dotnet/sdk/10.0.100/a.json bin/testhost.dll", TM_PROGRAM_OWN},
        {"dotnet /home/sdk/App.dll /dotnet/sdk/10.0.100/MSBuild.dll", TM_PROGRAM_OWN},
        {"dotnet run --project App.dll", TM_PROGRAM_SDK_RUNNER},
        {"dotnet -d test", TM_PROGRAM_SDK_RUNNER},
        {"dotnet app.cs", TM_PROGRAM_SDK_RUNNER},
        {"dotnet build", TM_PROGRAM_SDK_TOOL},
        {"dotnet --info", TM_PROGRAM_SDK_TOOL},
        {"/dotnet/dotnet /dotnet/sdk/10.0.100/MSBuild.dll /nodemode:1", TM_PROGRAM_SDK_TOOL},
        {"/dotnet/sdk/10.0.100/Roslyn/bincore/csc /noconfig", TM_PROGRAM_SDK_TOOL},
    };
    for (size_t i = 0; i < TM_COUNT(cases); i++) {
        tm_strings words = {0};
        tm_split(pool, cases[i].line, ' ', &words);
        if (tm_program_kind_of(&words) != cases[i].kind)
            fail_msg("%s", cases[i].line);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_sdk_is_told_from_the_users_program)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
