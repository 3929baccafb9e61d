#include "cli/snapshot_choice.h"

static TM_TAKER(take_numbers)
{
    tm_strings words = {0};
    tm_split(call->lasting, text, ',', &words);
    tm_ids numbers = {0};
    TM_EACH(const char *, word, &words) {
        uint32_t number;
        if (tm_take_count(call, option, &number, *word, error))
            TM_PUSH(call->lasting, &numbers, number);
    }
    *(tm_ids *)field = numbers;
    if (!words.count || numbers.count != words.count)
        return tm_fail_usage(error, "--snapshot does not take '%s'; give a whole number from 1, or several as in 1,3",
                             text);
    return true;
}

const struct tm_option tm_snapshot_list_table[] = {
    {.name = "snapshot",
     .value = "LIST",
     .help = "the heap snapshots to take, from 1, as in 1,3: all of one file, or one of each",
     .needs = TM_WITH_RECORDING | TM_WITH_SNAPSHOT,
     .take = take_numbers},
    {0},
};

bool tm_check_snapshot_list(const struct tm_call *call, tm_ids numbers, struct tm_error *error)
{
    size_t files = call->operands.count;
    if (files == 1 || numbers.count <= 1 || numbers.count == files)
        return true;
    return tm_fail_usage(error, "--snapshot has %zu numbers for %zu files; give one for all, or one for each",
                         numbers.count, files);
}

tm_ids tm_snapshots_of_operand(const struct tm_call *call, tm_ids numbers, size_t place)
{
    tm_ids own = {0};
    if (!numbers.count)
        TM_PUSH(call->pool, &own, 0);
    else if (numbers.count == 1 || call->operands.count == 1)
        own = numbers;
    else
        TM_PUSH(call->pool, &own, numbers.at[place]);
    return own;
}
