/* Levels that the user pushes and pops, and wrappers that the user puts on. */
#include <husk/levels.h>
#include <inttypes.h>

#include "engine/core/describe.h"
#include "engine/core/dims.h"
#include "engine/core/dispatch.h"
#include "engine/core/memory.h"
#include "engine/core/scope.h"
#include "engine/core/view.h"
#include "engine/transforms/edge.h"

typedef struct {
    HuskRun run;
    HuskFunction function;
    HuskOrigin origin;
} Manual;

int husk_push_level(const HuskLevel *settings, const char *api, const char *function)
{
    Manual *manual = husk_thread.failed ? NULL : husk_alloc(sizeof *manual);
    HuskLevel *level = manual ? husk_level_push(settings->interpreter) : NULL;

    if (!level) {
        husk_free(manual, sizeof *manual);
        return 0;
    }
    level->batch_size = settings->batch_size;
    level->randomness = settings->randomness;
    level->removes_views = settings->removes_views;
    level->manual_run = &manual->run;
    manual->origin = (HuskOrigin){.api = api};
    manual->function = (HuskFunction){.name = function, .origin = &manual->origin};
    husk_run_begin(&manual->run, level, &manual->function, (HuskTensors){0});
    husk_ask_as(manual->run.outside.asker);
    return level->number;
}

static int push(HuskLevel settings)
{
    return husk_push_level(&settings, settings.interpreter->name, NULL);
}

int husk_push_vmap(int64_t batch_size, HuskRandomness randomness)
{
    if (!husk_sizes_check(HUSK_INTS(batch_size)))
        return 0;
    return push((HuskLevel){
        .interpreter = &husk_vmap_interpreter, .batch_size = batch_size, .randomness = randomness});
}

int husk_push_grad(void)
{
    return push((HuskLevel){.interpreter = &husk_grad_interpreter});
}

int husk_push_jvp(void)
{
    return push((HuskLevel){.interpreter = &husk_jvp_interpreter});
}

int husk_push_functionalize(bool remove_views)
{
    return push(
        (HuskLevel){.interpreter = &husk_functionalize_interpreter, .removes_views = remove_views});
}

int husk_pop_level(void)
{
    HuskLevel *level = husk_thread.top;
    HuskRun *run = level ? level->manual_run : NULL;
    int number = husk_current_level();

    if (!run || husk_thread.event != &run->event) {
        husk_error_raise(HUSK_ERROR_RUNTIME, "there is no level here that was pushed by hand");
        return 0;
    }

    /* Unlike a transform, this leaves the modes as the user has set them. */
    run->outside = husk_posture();
    run->outside.top = level->below;
    husk_run_end(run, (HuskTensors){0});
    husk_free(run, sizeof(Manual));
    return number;
}

static HuskLevel *find_level(int number)
{
    for (HuskLevel *level = husk_thread.top; level; level = level->below) {
        if (level->number == number)
            return level;
    }
    return husk_fail(HUSK_ERROR_RUNTIME, NULL, "level %d is not running", number);
}

HuskTensor *husk_wrap(HuskTensor *tensor, int number, int64_t batch_dim)
{
    HuskLevel *level = husk_tensor_check(tensor) ? find_level(number) : NULL;

    if (!level || !(tensor = husk_revive(tensor, "wrap")))
        return NULL;
    if (tensor->is_number || husk_tensor_level(tensor) >= number) {
        return husk_fail_on(tensor, HUSK_ERROR_RUNTIME, NULL, "level %d cannot wrap %s", number,
                            husk_show_wrapped(tensor).text);
    }
    if (level->interpreter != &husk_vmap_interpreter)
        return husk_level_wrap(level, NULL, tensor, -1, NULL);
    if (!husk_wrap_dim(&batch_dim, tensor->ndim, "wrap"))
        return NULL;
    if (tensor->ndim == 0 || !husk_size_eq(tensor->sizes[batch_dim], level->batch_size)) {
        return husk_fail_on(tensor, HUSK_ERROR_RUNTIME, HUSK_BAD_DIMS,
                            "dimension %" PRId64 " of %s is not of the batch size, %" PRId64,
                            batch_dim, husk_show(tensor).text, level->batch_size);
    }
    return husk_level_wrap(level, NULL, tensor, (int)batch_dim, NULL);
}

HuskTensor *husk_unwrap(HuskTensor *tensor, int number)
{
    if (!husk_tensor_check(tensor))
        return NULL;
    if (!tensor->level || tensor->level->number != number)
        return tensor;
    husk_refresh(tensor);
    return husk_scope_adopt(husk_tensor_ref(husk_level_unwrap(tensor->level, NULL, tensor)));
}
