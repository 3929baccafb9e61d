/* sdk.h: tells the user's program from the tools of the .NET SDK that build and start it. */
#pragma once

#include "base/vec.h"

enum tm_program_kind {
    TM_PROGRAM_OWN,
    TM_PROGRAM_SDK_TOOL,   /* such as `dotnet build`, MSBuild or the compiler */
    TM_PROGRAM_SDK_RUNNER, /* such as `dotnet run`, which goes on to start the user's program */
};

/* `words` is the command line of a .NET process. */
enum tm_program_kind tm_program_kind_of(const tm_strings *words);
