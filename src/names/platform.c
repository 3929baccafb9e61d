#include "names/platform.h"

#include "base/text.h"

/* What a prefix says of a name that starts with it. */
enum {
    FUNCTION = 1,
    GENERATED_FUNCTION = 2,
    MODULE = 4,
    CORE_MODULE = 8,
    C_LIBRARY = 16,
    NATIVE_RUNTIME = 32,
    NATIVE_SUPPORT = 64, /* the host, the framework's shims, and what they use of the system */
};

static const struct {
    const char *prefix;
    unsigned marks;
} platform[] = {
    {.prefix = "System.", .marks = FUNCTION | MODULE},
    {.prefix = "Microsoft.", .marks = FUNCTION | MODULE},
    {.prefix = "Internal.", .marks = FUNCTION},
    {.prefix = "Interop+", .marks = FUNCTION},
    {.prefix = "Interop.", .marks = FUNCTION},
    {.prefix = "dynamicClass.", .marks = FUNCTION | GENERATED_FUNCTION},
    {.prefix = "ILStubClass.", .marks = FUNCTION | GENERATED_FUNCTION},
    {.prefix = "Anonymously Hosted", .marks = MODULE},
    {.prefix = "System.Private.CoreLib", .marks = CORE_MODULE},
    {.prefix = "mscorlib", .marks = CORE_MODULE},
    {.prefix = "libc.so", .marks = C_LIBRARY},
    {.prefix = "libc-2.", .marks = C_LIBRARY},
    {.prefix = "libpthread", .marks = C_LIBRARY},
    {.prefix = "ld-musl-", .marks = C_LIBRARY},
    {.prefix = "libc.musl-", .marks = C_LIBRARY},
    {.prefix = "libcoreclr.so", .marks = NATIVE_RUNTIME},
    {.prefix = "libclrjit.so", .marks = NATIVE_RUNTIME},
    {.prefix = "libclrgc", .marks = NATIVE_RUNTIME},
    {.prefix = "libSystem.Native.so", .marks = NATIVE_RUNTIME},
    {.prefix = "libSystem.", .marks = NATIVE_SUPPORT},
    {.prefix = "libhostfxr.so", .marks = NATIVE_SUPPORT},
    {.prefix = "libhostpolicy.so", .marks = NATIVE_SUPPORT},
    {.prefix = "libcrypto.so", .marks = NATIVE_SUPPORT},
    {.prefix = "libssl.so", .marks = NATIVE_SUPPORT},
    {.prefix = "libicu", .marks = NATIVE_SUPPORT},
    {.prefix = "libz.so", .marks = NATIVE_SUPPORT},
    {.prefix = "libm.so", .marks = NATIVE_SUPPORT},
    {.prefix = "libstdc++.so", .marks = NATIVE_SUPPORT},
    {.prefix = "libgcc_s.so", .marks = NATIVE_SUPPORT},
    {.prefix = "ld-linux", .marks = NATIVE_SUPPORT},
    {.prefix = "[vdso]", .marks = NATIVE_SUPPORT},
    {.prefix = "vmlinux", .marks = NATIVE_SUPPORT},
};

static bool is_marked(const char *name, unsigned mark)
{
    for (size_t i = 0; i < TM_COUNT(platform); i++)
        if ((platform[i].marks & mark) && tm_starts_with(name, platform[i].prefix))
            return true;
    return false;
}

bool tm_is_platform_function(const char *name)
{
    return is_marked(name, FUNCTION);
}

bool tm_is_generated_function(const char *name)
{
    return is_marked(name, GENERATED_FUNCTION);
}

bool tm_is_platform_module(const char *module)
{
    return is_marked(module, MODULE);
}

bool tm_is_core_module(const char *module)
{
    return is_marked(module, CORE_MODULE);
}

bool tm_is_c_library(const char *module)
{
    return is_marked(module, C_LIBRARY);
}

bool tm_is_native_runtime(const char *module)
{
    return is_marked(module, NATIVE_RUNTIME);
}

bool tm_is_native_platform(const char *module)
{
    return is_marked(module, C_LIBRARY | NATIVE_RUNTIME | NATIVE_SUPPORT);
}
