#include "record/launch/sdk.h"

#include <ctype.h>

#include "base/text.h"

/* The SDK's programs lie under sdk/VERSION. */
static bool is_in_sdk(const char *path)
{
    static const char folder[] = "/sdk/";
    for (const char *at = path; (at = strstr(at, folder)); at++)
        if (isdigit((unsigned char)at[strlen(folder)]))
            return true;
    return false;
}

static bool is_assembly(const char *word)
{
    return tm_ends_with(word, ".dll") || tm_ends_with(word, ".exe");
}

/* What `dotnet` is to run: an assembly or a verb. All of the host's long options have a value. */
static const char *subject_of_host(const tm_strings *words)
{
    for (size_t i = 1; i < words->count; i++) {
        const char *word = words->at[i];
        bool is_verbose_flag = strcmp(word, "-d") == 0 || strcmp(word, "--diagnostics") == 0;
        if (is_verbose_flag || strcmp(word, "exec") == 0)
            continue;
        if (!tm_starts_with(word, "--"))
            return word;
        i++;
    }
    return "";
}

static bool starts_a_program(const char *verb)
{
    static const char *const verbs[] = {"run", "watch", "test", "vstest"};
    for (size_t i = 0; i < TM_COUNT(verbs); i++)
        if (strcmp(verb, verbs[i]) == 0)
            return true;
    return tm_ends_with(verb, ".cs");
}

enum tm_program_kind tm_program_kind_of(const tm_strings *words)
{
    if (!words->count)
        return TM_PROGRAM_OWN;
    bool is_host = strcmp(tm_base_name(words->at[0]), "dotnet") == 0;
    const char *subject = is_host ? subject_of_host(words) : words->at[0];
    if (is_host && !is_assembly(subject))
        return starts_a_program(subject) ? TM_PROGRAM_SDK_RUNNER : TM_PROGRAM_SDK_TOOL;
    return is_in_sdk(subject) ? TM_PROGRAM_SDK_TOOL : TM_PROGRAM_OWN;
}
