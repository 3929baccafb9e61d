#include "event/activity.h"

#include "base/vec.h"

/* A nibble is a small number, or one of these. The last four codes announce a number of one to four bytes. */
enum { END = 0, OVERFLOWED = 0xB, ONE_BYTE = 0xC };
enum { PATH_SIZE = 12, CHECKSUM_SEED = 0x599D99AD, PID_BITS = 24 };

/* A checksum follows the path. This returns what was mixed into it: the process id, or 0 with old runtimes. */
static uint32_t pid_in_checksum(const uint8_t *id)
{
    struct tm_span bytes = {.data = id, .size = TM_ACTIVITY_ID_SIZE};
    uint32_t sum = CHECKSUM_SEED;
    for (size_t at = 0; at < PATH_SIZE; at += sizeof sum)
        sum += tm_u32_at(bytes, at);
    return sum ^ tm_u32_at(bytes, PATH_SIZE);
}

/* A container may see the process id differently, so any that is small enough passes. */
bool tm_activity_is_path(const uint8_t *id)
{
    return id[0] && pid_in_checksum(id) >> PID_BITS == 0;
}

static unsigned nibble_at(const uint8_t *id, unsigned index)
{
    return index % 2 ? id[index / 2] & 0xFU : id[index / 2] >> 4;
}

/* .NET 10 drops the byte of a number from 11 to 255 whose code starts a byte. All of those then have one id, and
 * their children's numbers stand where that byte should be. */
static bool has_lost_its_byte(const uint8_t *id, unsigned index)
{
    return index % 2 == 0 && id[index / 2] == ONE_BYTE << 4 && id[index / 2 + 1] == 0;
}

static unsigned path_length(const uint8_t *id)
{
    unsigned length = 0;
    while (length < TM_LONGEST_ACTIVITY_PATH && nibble_at(id, length) != END) {
        unsigned code = nibble_at(id, length);
        unsigned next_byte = length / 2 + 1;
        if (code < ONE_BYTE)
            length++;
        else if (has_lost_its_byte(id, length))
            length = 2 * next_byte;
        else
            length = 2 * (next_byte + code - ONE_BYTE + 1);
    }
    unsigned size = PATH_SIZE;
    while (size && !id[size - 1])
        size--;
    unsigned used = size && nibble_at(id, 2 * size - 1) == END ? 2 * size - 1 : 2 * size;
    return TM_MIN(TM_MAX(length, used), TM_LONGEST_ACTIVITY_PATH);
}

struct tm_activity_key tm_activity_prefix(const uint8_t *id, unsigned length)
{
    struct tm_activity_key key = {.length = length};
    memcpy(key.bytes, id, length / 2);
    if (length % 2)
        key.bytes[length / 2] = id[length / 2] & 0xF0;
    return key;
}

struct tm_activity_key tm_activity_key_of(const uint8_t *id)
{
    if (!tm_activity_id_is_set(id))
        return (struct tm_activity_key){0};
    return tm_activity_prefix(id, tm_activity_is_path(id) ? path_length(id) : TM_WHOLE_ACTIVITY_ID);
}

static unsigned take_nibble(const uint8_t *id, unsigned *position)
{
    return *position < TM_LONGEST_ACTIVITY_PATH ? nibble_at(id, (*position)++) : END;
}

struct path_step {
    int64_t number;
    char separator; /* before it */
};

/* Returns how many steps there are, or 0 if the codes make no sense. */
static size_t read_path(const uint8_t *id, struct path_step *steps)
{
    size_t count = 0;
    unsigned position = 0;
    for (unsigned code; (code = take_nibble(id, &position)) != END; count++) {
        steps[count] = (struct path_step){.number = code, .separator = code == OVERFLOWED ? '$' : '/'};
        if (code < OVERFLOWED)
            continue;
        if (code == OVERFLOWED)
            code = take_nibble(id, &position);
        if (code < ONE_BYTE)
            return 0;
        int64_t number = position % 2 ? take_nibble(id, &position) : 0; /* a spare half byte has the highest bits */
        unsigned first = position / 2, end = first + 1 + code - ONE_BYTE;
        if (end > PATH_SIZE)
            return 0;
        for (unsigned byte = end; byte > first; byte--)
            number = number << 8 | id[byte - 1];
        steps[count].number = number;
        position = 2 * end;
    }
    return count;
}

/* This is stricter than tm_activity_is_path, which one random GUID in 256 passes. */
void tm_put_activity(struct tm_text *out, const uint8_t *id, uint32_t pid)
{
    struct path_step steps[TM_LONGEST_ACTIVITY_PATH];
    uint32_t mixed_in = pid_in_checksum(id);
    size_t count = !mixed_in || mixed_in == pid ? read_path(id, steps) : 0;
    if (!count) {
        tm_put_guid(out, id);
        return;
    }
    tm_put_char(out, '/');
    for (size_t i = 0; i < count; i++) {
        tm_put_char(out, steps[i].separator);
        tm_put_int(out, steps[i].number);
    }
}
