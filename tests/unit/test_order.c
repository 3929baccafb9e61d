#include "support.h"

#include "normalize/session/order.h"

enum { EVENTS = 200000, MOST_DELAY = 700 };

struct seen {
    int64_t time, number; /* of the last event in order */
    int64_t in_order, at_once, faults;
};

/* A payload is the event's time and its number. This may run on a second thread, where cmocka cannot assert. */
static void check_chunk(void *context, const struct tm_chunk *chunk)
{
    struct seen *seen = context;
    TM_EACH(const struct tm_ready_event, ready, &chunk->ready) {
        struct tm_event event = tm_chunk_unpack(tm_chunk_at(chunk, ready->at));
        int64_t number = (int64_t)tm_u64_at(event.payload, sizeof event.time);
        seen->faults += (int64_t)tm_u64_at(event.payload, 0) != event.time;
        if (ready->is_at_once) {
            seen->faults += number != seen->at_once++;
            continue;
        }
        seen->faults += event.time < seen->time || (event.time == seen->time && number < seen->number);
        seen->time = event.time;
        seen->number = number;
        seen->in_order++;
    }
}

static void order_late_events(struct tm_pool *pool)
{
    struct seen *seen = TM_NEW(pool, struct seen);
    struct tm_order order = {.pool = pool, .relay = tm_relay_create(pool, check_chunk, seen)};
    uint64_t seed = 3;
    for (int64_t now = 0; now < EVENTS; now++) {
        int64_t payload[] = {now + (int64_t)random_below(&seed, MOST_DELAY), now};
        struct tm_event event = {.time = payload[0], .payload = {(const uint8_t *)payload, sizeof payload}};
        tm_order_add_at_once(&order, &event);
        tm_order_add(&order, &event);
        tm_order_advance(&order, now);
    }
    tm_order_drain(&order);
    assert_in_range(seen->in_order, EVENTS - 5000, EVENTS - 1);
    tm_order_flush(&order);
    tm_order_drain(&order);
    assert_int_equal(seen->in_order, EVENTS);
    assert_int_equal(seen->at_once, EVENTS);
    assert_int_equal(seen->faults, 0);
}

POOL_TEST(late_events_come_out_in_order_with_their_payloads)
{
    order_late_events(pool);
}

POOL_TEST(a_second_thread_gets_them_in_the_same_order)
{
    tm_pool_allow_threads(pool, true);
    order_late_events(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_events_come_out_in_order_with_their_payloads),
        cmocka_unit_test(a_second_thread_gets_them_in_the_same_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
