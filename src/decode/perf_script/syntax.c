#include "decode/perf_script/syntax.h"

#include "base/vec.h"

#define RECORD_PREFIX "PERF_RECORD_"
#define INLINED_MARK " (inlined)"

/* perf pads these to fixed widths, which tell them from other numbers. Each includes the space before it. */
enum { PERIOD_WIDTH = 11, ADDRESS_WIDTH = 17 };
enum {
    MOST_WORDS = 16,
    MOST_HEX_DIGITS = 16,
    MOST_DECIMAL_DIGITS = 19,
    NANOSECOND_DIGITS = 9,
    MOST_SECOND_DIGITS = 10
};

struct words {
    struct tm_span line;
    struct tm_span at[MOST_WORDS];
    size_t count;
};

static bool is_blank(uint8_t c)
{
    return c == ' ' || c == '\t';
}

static struct tm_span between(const uint8_t *start, const uint8_t *end)
{
    return (struct tm_span){.data = start, .size = (size_t)(end - start)};
}

static const uint8_t *end_of(struct tm_span text)
{
    return text.data + text.size;
}

static bool ends_with(struct tm_span text, const char *suffix)
{
    size_t size = strlen(suffix);
    return text.size >= size && tm_span_has(text, text.size - size, suffix, size);
}

static bool equals(struct tm_span text, const char *other)
{
    return text.size == strlen(other) && ends_with(text, other);
}

struct tm_span tm_script_trimmed(struct tm_span text)
{
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    while (text.size && is_blank(*text.data))
        text = between(text.data + 1, end_of(text));
    return text;
}

/* Empty at the end of the text. */
static struct tm_span take_word(struct tm_span *text)
{
    const uint8_t *start = text->data, *end = end_of(*text);
    while (start < end && is_blank(*start))
        start++;
    const uint8_t *after = start;
    while (after < end && !is_blank(*after))
        after++;
    *text = between(after, end);
    return between(start, after);
}

static bool parse_decimal(struct tm_span digits, uint64_t *out)
{
    uint64_t value = 0;
    for (size_t i = 0; i < digits.size; i++) {
        unsigned digit = digits.data[i] - (unsigned)'0';
        if (digit > 9)
            return false;
        value = value * 10 + digit;
    }
    *out = value;
    return digits.size && digits.size <= MOST_DECIMAL_DIGITS;
}

static bool parse_hex(struct tm_span digits, uint64_t *out)
{
    uint64_t value = 0;
    for (size_t i = 0; i < digits.size; i++) {
        unsigned digit = digits.data[i] - (unsigned)'0', letter = digits.data[i] - (unsigned)'a';
        if (digit > 9 && letter > 5)
            return false;
        value = value << 4 | (digit > 9 ? letter + 10 : digit);
    }
    *out = value;
    return digits.size && digits.size <= MOST_HEX_DIGITS;
}

/* -1 stands for a task that has ended. */
static bool parse_id(struct tm_span word, uint32_t *out)
{
    uint64_t value = TM_NO_ID;
    if (!equals(word, "-1") && (!parse_decimal(word, &value) || value > INT32_MAX))
        return false;
    *out = (uint32_t)value;
    return true;
}

static bool parse_ids(struct tm_span word, struct tm_script_heading *out)
{
    const uint8_t *slash = memchr(word.data, '/', word.size);
    if (!slash)
        return parse_id(word, &out->tid);
    uint32_t pid;
    if (!parse_id(between(word.data, slash), &pid) || !parse_id(between(slash + 1, end_of(word)), &out->tid))
        return false;
    out->pid = pid;
    return true;
}

static bool parse_processor(struct tm_span word, uint32_t *out)
{
    if (*word.data != '[' || !ends_with(word, "]"))
        return false;
    struct tm_span number = between(word.data + 1, end_of(word) - 1);
    if (!equals(number, "-01"))
        return parse_id(number, out);
    *out = TM_NO_ID;
    return true;
}

static bool follows_name(struct tm_span word)
{
    struct tm_script_heading unused;
    return parse_ids(word, &unused) || parse_processor(word, &unused.processor);
}

static bool parse_time(struct tm_span word, uint64_t *out)
{
    const uint8_t *point = ends_with(word, ":") ? memchr(word.data, '.', word.size) : NULL;
    if (!point)
        return false;
    struct tm_span whole = between(word.data, point), decimals = between(point + 1, end_of(word) - 1);
    uint64_t seconds, fraction;
    if (whole.size > MOST_SECOND_DIGITS || decimals.size > NANOSECOND_DIGITS || !parse_decimal(whole, &seconds) ||
        !parse_decimal(decimals, &fraction))
        return false;
    for (size_t i = decimals.size; i < NANOSECOND_DIGITS; i++)
        fraction *= 10;
    *out = seconds * 1000000000 + fraction;
    return true;
}

static bool is_event(struct tm_span word)
{
    return word.size > 1 && (ends_with(word, ":") || TM_SPAN_HAS(word, 0, RECORD_PREFIX));
}

static bool has_only(struct tm_span word, const char *characters)
{
    for (size_t i = 0; i < word.size; i++)
        if (!strchr(characters, word.data[i]))
            return false;
    return true;
}

/* The fields `misc`, such as K or Sp, and `tod`, a date and a time of day. */
static bool is_mode_or_date(struct tm_span word)
{
    bool is_date = word.size >= strlen("00:00:00") && has_only(word, "0123456789-:.") && !follows_name(word);
    return is_date || (word.size <= 3 && has_only(word, "KUHGgMESp"));
}

/* How many of the first `count` words are left without the mode and the date, which only count as such after an id. */
static size_t without_mode_and_date(const struct words *words, size_t count)
{
    size_t rest = count;
    while (rest && is_mode_or_date(words->at[rest - 1]))
        rest--;
    return rest && follows_name(words->at[rest - 1]) ? rest : count;
}

static bool comes_after_id(const struct words *words, size_t index)
{
    size_t before = without_mode_and_date(words, index);
    return before && follows_name(words->at[before - 1]);
}

static size_t width_of(const struct words *words, size_t index)
{
    return (size_t)(end_of(words->at[index]) - (index ? end_of(words->at[index - 1]) : words->line.data - 1));
}

/* Splits the line as far as its time or, without one, its event, and gives the index of that word. A thread's name may
 * look like either, so one that comes after an id is preferred. Without any, it gives the number of words. */
static size_t split_to_landmark(struct words *words, struct tm_script_heading *out)
{
    size_t time = MOST_WORDS, event = MOST_WORDS, event_after_id = MOST_WORDS;
    struct tm_span rest = words->line;
    for (struct tm_span word; words->count < MOST_WORDS && (word = take_word(&rest)).size;) {
        size_t index = words->count++;
        words->at[index] = word;
        if (!is_event(word))
            continue;
        bool is_after_id = comes_after_id(words, index);
        if ((is_after_id || time == MOST_WORDS) && parse_time(word, &out->time)) {
            time = index;
            if (is_after_id)
                break;
        } else if (is_after_id) {
            event_after_id = TM_MIN(event_after_id, index);
        } else {
            event = TM_MIN(event, index);
        }
    }
    out->has_time = time < MOST_WORDS;
    if (out->has_time)
        return time;
    return event_after_id < MOST_WORDS ? event_after_id : TM_MIN(event, words->count);
}

/* Without a time between them, only its width tells a period from a thread's id. */
static bool ends_in_period(const struct words *words, size_t count, uint64_t *period)
{
    if (!count || !parse_decimal(words->at[count - 1], period))
        return false;
    return width_of(words, count - 1) >= PERIOD_WIDTH;
}

/* Reads the first `count` words from the right, since the name may hold anything. */
static void parse_thread(const struct words *words, size_t count, struct tm_script_heading *out)
{
    if (!out->has_time && ends_in_period(words, count, &out->period)) {
        out->has_period = true;
        count--;
    }
    count = without_mode_and_date(words, count);
    if (count && parse_processor(words->at[count - 1], &out->processor))
        count--;
    if (count && parse_ids(words->at[count - 1], out))
        count--;
    if (count)
        out->thread_name = between(words->at[0].data, end_of(words->at[count - 1]));
}

/* Where the frame starts that ends `text`, or the end. The address of the data may come before it, in the same form. */
static const uint8_t *find_frame(struct tm_span text)
{
    const uint8_t *frame = end_of(text), *start = text.data;
    uint64_t address;
    for (struct tm_span word; (word = take_word(&text)).size; start = text.data)
        if (end_of(word) - start >= ADDRESS_WIDTH && parse_hex(word, &address))
            frame = start;
    return frame;
}

struct tm_span tm_script_without_machine_state(struct tm_span line)
{
    static const char *const labels[] = {" ABI:", " ilen: ", " insn: ", " IPC: "};
    for (size_t i = 0; i < TM_COUNT(labels); i++) {
        const uint8_t *label = memmem(line.data, line.size, labels[i], strlen(labels[i]));
        if (label)
            line = between(line.data, label);
    }
    return line;
}

static void parse_event(struct tm_span rest, struct tm_script_heading *out)
{
    struct tm_span after = rest, word = take_word(&after);
    struct tm_span ahead = after;
    bool is_address = end_of(word) - rest.data >= ADDRESS_WIDTH && !is_event(take_word(&ahead));
    if (out->has_time && !is_address && parse_decimal(word, &out->period)) {
        out->has_period = true;
        rest = after;
        word = take_word(&after);
    }
    if (TM_SPAN_HAS(word, 0, RECORD_PREFIX)) {
        out->record = between(word.data + strlen(RECORD_PREFIX), end_of(rest));
        return;
    }
    if (is_event(word)) {
        out->event = between(word.data, end_of(word) - 1);
        rest = after;
    }
    if (memchr(rest.data, ':', rest.size))
        rest = tm_script_without_machine_state(rest);
    const uint8_t *frame = find_frame(rest);
    out->details = tm_script_trimmed(between(rest.data, frame));
    out->frame = tm_script_trimmed(between(frame, end_of(rest)));
    /* The padding may have been lost on the way. */
    struct tm_script_frame unpadded;
    if (!out->frame.size && tm_script_frame_parse(out->details, &unpadded) && unpadded.has_module_field) {
        out->frame = out->details;
        out->details.size = 0;
    }
}

struct tm_script_heading tm_script_heading_of(struct tm_span line)
{
    struct tm_script_heading heading = {.pid = TM_NO_ID, .tid = TM_NO_ID, .processor = TM_NO_ID};
    struct words words;
    words.line = line;
    words.count = 0;
    size_t landmark = split_to_landmark(&words, &heading);
    const uint8_t *rest;
    if (heading.has_time) {
        rest = end_of(words.at[landmark]);
    } else {
        rest = find_frame(line);
        if (landmark < words.count)
            rest = TM_MIN(rest, words.at[landmark].data);
        while (landmark && words.at[landmark - 1].data >= rest)
            landmark--;
    }
    parse_thread(&words, landmark, &heading);
    parse_event(between(rest, end_of(line)), &heading);
    return heading;
}

/* The parenthesis that the last character closes, if it starts a word, or NULL. */
static const uint8_t *find_module(struct tm_span text)
{
    if (!ends_with(text, ")"))
        return NULL;
    size_t depth = 0;
    for (size_t i = text.size; i--;) {
        depth += text.data[i] == ')';
        if (text.data[i] == '(' && !--depth)
            return !i || is_blank(text.data[i - 1]) ? text.data + i : NULL;
    }
    return NULL;
}

static struct tm_span without_offset(struct tm_span name)
{
    const uint8_t *plus = memrchr(name.data, '+', name.size);
    uint64_t offset;
    if (plus && TM_SPAN_HAS(between(plus, end_of(name)), 0, "+0x") &&
        parse_hex(between(plus + strlen("+0x"), end_of(name)), &offset))
        return between(name.data, plus);
    return name;
}

bool tm_script_frame_parse(struct tm_span line, struct tm_script_frame *out)
{
    *out = (struct tm_script_frame){0};
    if (!parse_hex(take_word(&line), &out->address))
        return false;
    struct tm_span rest = tm_script_trimmed(line);
    const uint8_t *module = find_module(rest);
    if (module) {
        out->has_module_field = true;
        out->module = without_offset(between(module + 1, end_of(rest) - 1));
        out->is_inlined = equals(out->module, "inlined");
        if (out->is_inlined || equals(out->module, "[unknown]") || equals(out->module, "unknown"))
            out->module.size = 0;
        rest = tm_script_trimmed(between(rest.data, module));
    }
    out->symbol = without_offset(rest);
    if (equals(out->symbol, "[unknown]"))
        out->symbol.size = 0;
    return true;
}

bool tm_script_source_line_parse(struct tm_span line, struct tm_script_source_line *out)
{
    if (!line.size || *line.data != ' ')
        return false;
    line = tm_script_trimmed(line);
    *out = (struct tm_script_source_line){.is_inlined = ends_with(line, INLINED_MARK)};
    if (out->is_inlined)
        line.size -= strlen(INLINED_MARK);
    /* Without debug information, perf writes MODULE[ADDRESS] or SYMBOL+OFFSET. */
    const uint8_t *mark = memrchr(line.data, ':', line.size), *plus = memrchr(line.data, '+', line.size);
    uint32_t number;
    if (!mark || !parse_id(between(mark + 1, end_of(line)), &number))
        return ends_with(line, "]") || (plus && parse_id(between(plus + 1, end_of(line)), &number));
    if (number && number != TM_NO_ID) {
        out->file = between(line.data, mark);
        out->line = number;
    }
    return true;
}
