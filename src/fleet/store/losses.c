#include "fleet/store/losses.h"

#include "base/text.h"

void tm_count_loss(struct tm_losses *losses, const char *name, const char *loss)
{
    losses->traces++;
    if (loss && !losses->with_loss++)
        losses->example = tm_format(losses->notes->pool, "%s: %s", name, loss);
}

void tm_warn_of_losses(const struct tm_losses *losses)
{
    if (losses->with_loss)
        tm_warn(losses->notes,
                "%zu of %zu traces were cut or damaged or lost events, and count with what could be read; %s%s",
                losses->with_loss, losses->traces, losses->with_loss > 1 ? "the first is " : "", losses->example);
}
