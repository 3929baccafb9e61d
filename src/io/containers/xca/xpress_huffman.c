/* xpress_huffman.c: LZ77 with a Huffman code for each 64 KB of output. */
#include "io/containers/xca/match.h"

enum { SYMBOLS = 512, LONGEST_CODE = 15, QUICK_BITS = 10, BLOCK_SIZE = 65536 };

/* A canonical code. Short codes are looked up; the rare long ones are found by their length. */
struct code {
    uint16_t quick[1 << QUICK_BITS];  /* symbol << 4 | length, or 0 */
    uint32_t end[LONGEST_CODE + 1];   /* where the codes of each length end, widened to 15 bits */
    uint16_t first[LONGEST_CODE + 1]; /* where each length starts in `sorted` */
    uint16_t sorted[SYMBOLS];
};

/* Bits come in 16-bit words, top first. Long lengths lie between the words, so it matters when a word is fetched. */
struct bits {
    struct tm_cursor in;
    uint32_t window;
    unsigned count;
    unsigned missing; /* of `count`: zeros from beyond the input, an error only once they are used */
};

static unsigned length_of(struct tm_span lengths, unsigned symbol)
{
    return (unsigned)tm_u8_at(lengths, symbol / 2) >> (symbol % 2 * 4) & 15;
}

/* False if the lengths ask for more codes than there are. */
static bool build_code(struct code *code, struct tm_span lengths)
{
    uint16_t counts[LONGEST_CODE + 1] = {0};
    for (unsigned symbol = 0; symbol < SYMBOLS; symbol++)
        counts[length_of(lengths, symbol)]++;
    memset(code, 0, sizeof *code);
    uint16_t total = 0;
    for (unsigned length = 1; length <= LONGEST_CODE; length++) {
        code->end[length] = code->end[length - 1] + ((uint32_t)counts[length] << (LONGEST_CODE - length));
        code->first[length] = total;
        total += counts[length];
    }
    if (code->end[LONGEST_CODE] > 1U << LONGEST_CODE)
        return false;

    memset(counts, 0, sizeof counts);
    for (unsigned symbol = 0; symbol < SYMBOLS; symbol++) {
        unsigned length = length_of(lengths, symbol);
        if (!length)
            continue;
        unsigned rank = counts[length]++;
        code->sorted[code->first[length] + rank] = (uint16_t)symbol;
        if (length > QUICK_BITS)
            continue;
        unsigned slots = 1U << (QUICK_BITS - length);
        unsigned start = (code->end[length - 1] >> (LONGEST_CODE - QUICK_BITS)) + rank * slots;
        for (unsigned i = 0; i < slots; i++)
            code->quick[start + i] = (uint16_t)(symbol << 4 | length);
    }
    return true;
}

static inline void fetch_word(struct bits *bits)
{
    if (tm_left(&bits->in) >= 2)
        bits->window |= (uint32_t)tm_read_u16(&bits->in) << (16 - bits->count);
    else
        bits->missing += 16;
    bits->count += 16;
}

static inline uint32_t take_bits(struct bits *bits, unsigned count)
{
    uint32_t value = bits->window >> 16 >> (16 - count);
    bits->window <<= count;
    bits->count -= count;
    if (bits->count < bits->missing)
        tm_cursor_fail(&bits->in);
    if (bits->count < 16)
        fetch_word(bits);
    return value;
}

static inline unsigned read_symbol(struct bits *bits, const struct code *code)
{
    unsigned entry = code->quick[bits->window >> (32 - QUICK_BITS)];
    if (entry) {
        take_bits(bits, entry & 15);
        return entry >> 4;
    }
    uint32_t next = bits->window >> (32 - LONGEST_CODE);
    for (unsigned length = QUICK_BITS + 1; length <= LONGEST_CODE; length++) {
        if (next < code->end[length]) {
            take_bits(bits, length);
            return code->sorted[code->first[length] + ((next - code->end[length - 1]) >> (LONGEST_CODE - length))];
        }
    }
    tm_cursor_fail(&bits->in);
    return 0;
}

static size_t read_long_length(struct bits *bits)
{
    size_t length = tm_read_u8(&bits->in);
    if (bits->missing) /* what was read is half of a cut word */
        tm_cursor_fail(&bits->in);
    if (length < 255)
        return length + 18;
    length = tm_read_u16(&bits->in);
    if (!length)
        length = tm_read_u32(&bits->in);
    if (length < 15)
        tm_cursor_fail(&bits->in);
    return length + 3;
}

size_t tm_unpack_xpress_huffman(struct tm_span packed, uint8_t *out, size_t size)
{
    struct bits bits = {.in = tm_cursor_over(packed, 0)};
    struct code code;
    size_t made = 0;
    while (made < size) {
        struct tm_span lengths = tm_read_span(&bits.in, SYMBOLS / 2);
        if (bits.in.failed || !build_code(&code, lengths))
            break;
        bits = (struct bits){.in = bits.in};
        fetch_word(&bits);
        fetch_word(&bits);
        size_t block_end = size - made < BLOCK_SIZE ? size : made + BLOCK_SIZE;
        while (made < block_end) {
            unsigned symbol = read_symbol(&bits, &code);
            if (bits.in.failed)
                return made;
            if (symbol < 256) {
                out[made++] = (uint8_t)symbol;
                continue;
            }
            size_t length = (symbol & 15) == 15 ? read_long_length(&bits) : (symbol & 15) + 3;
            unsigned distance_bits = symbol >> 4 & 15;
            size_t distance = (1U << distance_bits) + take_bits(&bits, distance_bits);
            if (bits.in.failed || distance > made)
                return made;
            if (length > size - made)
                length = size - made;
            tm_copy_match(out + made, distance, length);
            made += length;
        }
    }
    return made;
}
