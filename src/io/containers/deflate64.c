/* deflate64.c: deflate (RFC 1951) with a window of 64 KiB, two more distance codes, and 16 extra bits for length code
 * 285. */
#include "io/containers/deflate64.h"

#include <zlib.h>

#include "base/vec.h"

enum {
    WINDOW = 65536,
    LONGEST_CODE = 15,
    QUICK_BITS = 10,
    END_OF_BLOCK = 256,
    LENGTH_CODES = 288,
    DISTANCE_CODES = 32
};

struct code {
    uint16_t counts[LONGEST_CODE + 1], symbols[LENGTH_CODES];
    uint16_t quick[1 << QUICK_BITS]; /* symbol << 4 | length, or 0 for a longer code */
};

struct inflater {
    struct tm_source *packed;
    struct tm_span in;
    size_t used; /* of `in` */
    uint64_t bits, made;
    int bit_count; /* below 0 once more was taken than there is */
    enum { BETWEEN, STORED, CODED, DONE, DAMAGED } state;
    bool last;
    uint32_t pending, distance, crc, expected_crc;
    struct code lengths, distances;
    uint8_t window[WINDOW];
};

static void refill(struct inflater *self)
{
    for (; self->bit_count >= 0 && self->bit_count <= 48; self->bit_count += 8) {
        if (self->used == self->in.size) {
            tm_source_take(self->packed, self->used);
            self->used = 0;
            if (!(self->in = tm_source_peek_some(self->packed)).size)
                return;
        }
        self->bits |= (uint64_t)self->in.data[self->used++] << self->bit_count;
    }
}

static uint32_t take_bits(struct inflater *self, unsigned count)
{
    if (self->bit_count < (int)count)
        refill(self);
    uint32_t value = (uint32_t)(self->bits & ((UINT64_C(1) << count) - 1));
    self->bits >>= count;
    self->bit_count = TM_MAX(self->bit_count - (int)count, -1);
    return value;
}

static bool build_code(struct code *code, const uint8_t *lengths, unsigned count)
{
    *code = (struct code){0};
    uint32_t next = 0, placed = 0;
    for (unsigned length = 1; length <= LONGEST_CODE; length++, next *= 2) {
        for (unsigned symbol = 0; symbol < count; symbol++) {
            if (lengths[symbol] != length)
                continue;
            uint32_t reversed = 0;
            for (unsigned bit = 0; bit < length; bit++)
                reversed |= (next >> bit & 1) << (length - 1 - bit);
            for (; length <= QUICK_BITS && reversed < TM_COUNT(code->quick); reversed += 1U << length)
                code->quick[reversed] = (uint16_t)(symbol << 4 | length);
            code->counts[length]++;
            code->symbols[placed++] = (uint16_t)symbol;
            if (++next > 1U << length)
                return false;
        }
    }
    return true;
}

static unsigned take_symbol(struct inflater *self, const struct code *code)
{
    if (self->bit_count < LONGEST_CODE)
        refill(self);
    uint16_t quick = code->quick[self->bits % TM_COUNT(code->quick)];
    if (quick) {
        take_bits(self, quick & 15);
        return quick >> 4;
    }
    for (uint32_t length = 1, rank = 0, index = 0; length <= LONGEST_CODE; length++) {
        rank = 2 * rank + take_bits(self, 1);
        if (rank < code->counts[length])
            return code->symbols[index + rank];
        rank -= code->counts[length];
        index += code->counts[length];
    }
    self->state = DAMAGED;
    return 0;
}

/* Among the lengths of a block's codes, a lower symbol is a length itself. */
enum { REPEAT_PREVIOUS = 16, FEW_ZEROS = 17, MANY_ZEROS = 18 };

static unsigned take_repeat(struct inflater *self, unsigned symbol)
{
    switch (symbol) {
    case REPEAT_PREVIOUS:
        return 3 + take_bits(self, 2);
    case FEW_ZEROS:
        return 3 + take_bits(self, 3);
    case MANY_ZEROS:
        return 11 + take_bits(self, 7);
    default:
        return 1;
    }
}

static bool read_codes(struct inflater *self)
{
    static const uint8_t order[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    uint8_t lengths[LENGTH_CODES + DISTANCE_CODES] = {0};
    unsigned literals = take_bits(self, 5) + 257;
    unsigned all = literals + take_bits(self, 5) + 1;
    for (unsigned i = 0, count = take_bits(self, 4) + 4; i < count; i++)
        lengths[order[i % TM_COUNT(order)]] = (uint8_t)take_bits(self, 3);
    if (!build_code(&self->lengths, lengths, TM_COUNT(order)))
        return false;
    for (unsigned at = 0; at < all;) {
        unsigned symbol = take_symbol(self, &self->lengths);
        unsigned repeat = take_repeat(self, symbol);
        if ((symbol == REPEAT_PREVIOUS && !at) || repeat > all - at || self->state == DAMAGED)
            return false;
        uint8_t length = 0;
        if (symbol < REPEAT_PREVIOUS)
            length = (uint8_t)symbol;
        else if (symbol == REPEAT_PREVIOUS)
            length = lengths[at - 1];
        memset(lengths + at, length, repeat);
        at += repeat;
    }
    return build_code(&self->lengths, lengths, literals) &&
           build_code(&self->distances, lengths + literals, all - literals);
}

/* RFC 1951, section 3.2.6. */
static uint8_t fixed_length(unsigned symbol)
{
    if (symbol < 144)
        return 8;
    if (symbol < 256)
        return 9;
    if (symbol < 280)
        return 7;
    return 8;
}

static bool use_fixed_codes(struct inflater *self)
{
    uint8_t lengths[LENGTH_CODES], distances[DISTANCE_CODES];
    for (unsigned symbol = 0; symbol < LENGTH_CODES; symbol++)
        lengths[symbol] = fixed_length(symbol);
    return build_code(&self->lengths, lengths, LENGTH_CODES) &&
           build_code(&self->distances, memset(distances, 5, sizeof distances), DISTANCE_CODES);
}

static void begin_block(struct inflater *self)
{
    if (self->last) {
        self->state = DONE;
        return;
    }
    self->last = take_bits(self, 1);
    uint32_t type = take_bits(self, 2);
    if (type == 0) {
        take_bits(self, (unsigned)TM_MAX(self->bit_count, 0) % 8);
        self->pending = take_bits(self, 16);
        self->state = (self->pending ^ take_bits(self, 16)) == 0xFFFF ? STORED : DAMAGED;
    } else if (type == 1) {
        self->state = use_fixed_codes(self) ? CODED : DAMAGED;
    } else {
        self->state = type == 2 && read_codes(self) ? CODED : DAMAGED;
    }
}

static unsigned take_match_length(struct inflater *self, unsigned code)
{
    if (code < 8)
        return 3 + code;
    if (code == 28)
        return 3 + take_bits(self, 16);
    unsigned extra = code / 4 - 1;
    return 3 + ((4 + code % 4) << extra) + take_bits(self, extra);
}

static void begin_match(struct inflater *self, unsigned code)
{
    self->pending = take_match_length(self, code);
    unsigned far = take_symbol(self, &self->distances) % DISTANCE_CODES;
    unsigned extra = far < 4 ? 0 : far / 2 - 1;
    self->distance = 1 + (far < 4 ? far : (2 + far % 2) << extra) + take_bits(self, extra);
    if (code > 28 || self->distance > self->made)
        self->state = DAMAGED;
}

/* -1 if this step gave no byte. */
static int step(struct inflater *self)
{
    if (self->pending) {
        self->pending--;
        return self->state == STORED ? (int)take_bits(self, 8) : self->window[(self->made - self->distance) % WINDOW];
    }
    if (self->state != CODED) {
        begin_block(self);
        return -1;
    }
    unsigned symbol = take_symbol(self, &self->lengths);
    if (symbol == END_OF_BLOCK)
        self->state = BETWEEN;
    else if (symbol > END_OF_BLOCK)
        begin_match(self, symbol - END_OF_BLOCK - 1);
    return symbol < END_OF_BLOCK ? (int)symbol : -1;
}

static size_t fill(struct tm_source *source, uint8_t *out, size_t room)
{
    struct inflater *self = source->state;
    size_t size = 0;
    while (size < room && self->state < DONE && self->bit_count >= 0) {
        int byte = step(self);
        if (byte >= 0 && self->bit_count >= 0 && self->state != DAMAGED)
            out[size++] = self->window[self->made++ % WINDOW] = (uint8_t)byte;
    }
    self->crc = (uint32_t)crc32_z(self->crc, out, size);
    if (self->bit_count < 0)
        tm_error_set(&source->error, TM_ERROR_CUT, self->packed->offset, "the Deflate64 data is cut short");
    else if (self->state == DAMAGED || (self->state == DONE && self->crc != self->expected_crc))
        tm_error_set(&source->error, TM_ERROR_DAMAGED, self->packed->offset,
                     "the Deflate64 data is damaged or fails its checksum, so earlier bytes may be wrong too");
    return size;
}

struct tm_source *tm_source_deflate64(struct tm_pool *pool, struct tm_source *packed, uint32_t crc)
{
    struct inflater *self = TM_NEW(pool, struct inflater);
    self->packed = packed;
    self->expected_crc = crc;
    return tm_source_create(pool, fill, self);
}
