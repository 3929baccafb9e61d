#include "normalize/session/tickets.h"

enum { FEWEST_TO_MERGE = 256 };

struct ticket {
    struct tm_route_id route;
    bool is_redeemed;
    uint64_t keepers;
    size_t merged_count; /* how many were held after the last merge */
    TM_VEC(struct tm_addition) held;
};

struct tm_tickets {
    struct tm_tally *tally;
    TM_VEC(struct ticket) all;
    tm_ids unused;
};

static struct ticket *find(struct tm_tickets *tickets, struct tm_route_id ticket)
{
    return &tickets->all.at[ticket.index & ~TM_ROUTE_IS_TICKET];
}

static int by_key(const void *left, const void *right, void *unused)
{
    return memcmp(left, right, sizeof(struct tm_tally_key));
}

/* So that a long request takes memory for its distinct stacks, and not for each sample. */
static void merge(struct tm_pool *pool, struct ticket *ticket)
{
    TM_SORT(pool, &ticket->held, by_key, NULL);
    struct tm_addition *last = ticket->held.at;
    for (const struct tm_addition *next = last + 1; next < ticket->held.at + ticket->held.count; next++) {
        if (by_key(last, next, NULL) == 0) {
            last->count = tm_add(last->count, next->count);
            last->weight = tm_add(last->weight, next->weight);
        } else {
            *++last = *next;
        }
    }
    ticket->held.count = ticket->merged_count = (size_t)(last - ticket->held.at) + 1;
}

static void hold(void *context, struct tm_addition addition)
{
    struct tm_tickets *tickets = context;
    struct tm_tally *tally = tickets->tally;
    struct ticket *ticket = find(tickets, addition.key.route);
    if (ticket->is_redeemed) {
        addition.key.route = ticket->route;
        tm_tally_add(tally, addition.key, addition.start, addition.count, addition.weight);
        return;
    }
    TM_PUSH(tally->pool, &ticket->held, addition);
    if (!tally->timeline && ticket->held.count >= 2 * ticket->merged_count + FEWEST_TO_MERGE)
        merge(tally->pool, ticket);
}

struct tm_tickets *tm_tickets_create(struct tm_tally *tally)
{
    struct tm_tickets *tickets = TM_NEW(tally->pool, struct tm_tickets);
    tickets->tally = tally;
    tally->hold = hold;
    tally->holder = tickets;
    return tickets;
}

struct tm_route_id tm_ticket_issue(struct tm_tickets *tickets)
{
    uint32_t index = tickets->unused.count ? tickets->unused.at[--tickets->unused.count] : (uint32_t)tickets->all.count;
    TM_COVER(tickets->tally->pool, &tickets->all, index);
    tickets->all.at[index].is_redeemed = false;
    return (struct tm_route_id){index | TM_ROUTE_IS_TICKET};
}

void tm_ticket_keep(struct tm_tickets *tickets, struct tm_route_id ticket)
{
    find(tickets, ticket)->keepers++;
}

static void use_again(struct tm_tickets *tickets, struct tm_route_id ticket)
{
    TM_PUSH(tickets->tally->pool, &tickets->unused, ticket.index & ~TM_ROUTE_IS_TICKET);
}

void tm_ticket_release(struct tm_tickets *tickets, struct tm_route_id id)
{
    struct ticket *ticket = find(tickets, id);
    if (--ticket->keepers == 0 && ticket->is_redeemed)
        use_again(tickets, id);
}

void tm_ticket_redeem(struct tm_tickets *tickets, struct tm_redemption redemption)
{
    struct tm_route_id id = redemption.ticket, route = redemption.route;
    struct ticket *ticket = find(tickets, id);
    ticket->route = route;
    ticket->is_redeemed = true;
    TM_EACH(const struct tm_addition, addition, &ticket->held)
        hold(tickets, *addition);
    ticket->held.count = ticket->merged_count = 0;
    if (ticket->keepers) {
        tm_release(tickets->tally->pool, ticket->held.at);
        *ticket = (struct ticket){.route = route, .is_redeemed = true, .keepers = ticket->keepers};
    } else {
        use_again(tickets, id);
    }
}

struct tm_route_id tm_ticket_route(struct tm_tickets *tickets, struct tm_route_id ticket)
{
    return find(tickets, ticket)->route;
}

void tm_tickets_finish(struct tm_tickets *tickets)
{
    tm_tally_flush(tickets->tally);
    TM_EACH(tm_runs, runs, &tickets->tally->timelines)
        TM_SORT(tickets->tally->pool, runs, tm_by_i64, NULL);
}
