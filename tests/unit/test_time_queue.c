#include "support.h"

#include "base/time_queue.h"

enum { ITEMS = 20000, MOST_DELAY = 50, LONGEST_TAIL = 40 };

/* An item is this, and then `number % LONGEST_TAIL` times the number's lowest byte. */
struct head {
    uint64_t time, number;
};

static void add(struct tm_time_queue *queue, struct head head)
{
    uint8_t tail[LONGEST_TAIL];
    memset(tail, (uint8_t)head.number, sizeof tail);
    tm_time_queue_add(queue, head.time, &head, sizeof head);
    tm_time_queue_extend(queue, (struct tm_span){tail, head.number % LONGEST_TAIL});
}

/* Returns how many items it took. `last` is the one that was taken before. */
static size_t take_up_to(struct tm_time_queue *queue, uint64_t time, struct head *last)
{
    tm_time_queue_sort(queue);
    size_t count = TM_COUNT_UP_TO(&queue->items, time), left = queue->bytes.size;
    for (size_t i = 0; i < count; i++) {
        struct tm_span item = tm_time_queue_at(queue, i);
        struct head head;
        memcpy(&head, item.data, sizeof head);
        assert_int_equal(head.time, queue->items.at[i].time);
        assert_true(head.time > last->time || (head.time == last->time && head.number > last->number));
        assert_int_equal(item.size, sizeof head + head.number % LONGEST_TAIL);
        for (size_t at = sizeof head; at < item.size; at++)
            assert_int_equal(item.data[at], (uint8_t)head.number);
        left -= item.size;
        *last = head;
    }
    tm_time_queue_remove_first(queue, count);
    assert_int_equal(queue->bytes.size, left);
    return count;
}

POOL_TEST(late_items_come_out_whole_and_in_order)
{
    struct tm_time_queue queue = tm_time_queue_make(pool);
    struct head last = {0};
    uint64_t seed = 7, start = (uint64_t)INT64_MAX - ITEMS / 2; /* the times pass the sign bit */
    size_t taken = take_up_to(&queue, UINT64_MAX, &last);
    for (uint64_t number = 0; number < ITEMS; number++) {
        add(&queue, (struct head){.time = start + number + random_below(&seed, MOST_DELAY), .number = number});
        if (random_below(&seed, 20) == 0)
            taken += take_up_to(&queue, start + number, &last);
    }
    assert_in_range(taken, ITEMS / 2, ITEMS - 1);
    assert_int_equal(taken + take_up_to(&queue, UINT64_MAX, &last), ITEMS);
    assert_int_equal(queue.items.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_items_come_out_whole_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
