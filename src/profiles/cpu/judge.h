/* judge.h: decides for each site of thread samples whether its threads were working or waiting. */
#pragma once

#include "model/verdicts.h"
#include "profiles/context.h"

/* A verdict that rests on behaviour. */
struct tm_guess {
    struct tm_site_id site;
    int64_t time, call_length;
    uint32_t samples;
    bool is_often_managed;
};

struct tm_judgement {
    uint8_t *verdicts; /* by site; TM_VERDICT_NONE for one without thread samples */
    TM_VEC(struct tm_guess) guesses;
};

/* It lives in the result's pool. */
struct tm_judgement tm_judge_sites(const struct tm_profile_context *context, const struct tm_frame_rules *rules);

static inline bool tm_site_works(const struct tm_judgement *judgement, struct tm_site_id site)
{
    return tm_verdicts[judgement->verdicts[site.index]].is_work;
}
