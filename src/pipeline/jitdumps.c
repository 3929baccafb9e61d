#include "pipeline/jitdumps.h"

#include "base/text.h"

static bool share_folder(const struct tm_member *a, const struct tm_member *b)
{
    size_t size = (size_t)(tm_base_name(a->name) - a->name);
    return a->archive == b->archive && strncmp(a->name, b->name, size) == 0;
}

struct tm_symbol_library *tm_jitdumps_for_pass(struct tm_pool *pool, const tm_strings *paths, struct tm_input *input,
                                               const struct tm_recording *recording)
{
    struct tm_pool *own = tm_pool_child(pool);
    struct tm_notes *notes = TM_NEW(own, struct tm_notes);
    notes->pool = own;
    struct tm_symbol_library *library = tm_library_create(own, paths, input, notes);
    const struct tm_member *trace = recording->members.at[0];
    for (size_t i = 0; trace->archive && i < trace->archive->member_count; i++) {
        const struct tm_member *member = &input->members.at[trace->archive->first_member + i];
        uint32_t pid = tm_pid_of_jitdump(member->name);
        if (pid && share_folder(trace, member)) {
            struct tm_symbol_request request = tm_jit_request(own, TM_SYMBOLS_JITDUMP, pid);
            tm_library_find(library, &request);
        }
    }
    tm_library_leave_archive(library);
    return library;
}
