#include "engine/core/level.h"

#include "engine/core/error.h"
#include "engine/core/memory.h"
#include "engine/core/scope.h"

int husk_current_level(void)
{
    return husk_thread.top ? husk_thread.top->number : 0;
}

HuskLevel *husk_level_push(const HuskInterpreter *interpreter)
{
    int number = husk_current_level() + 1;
    HuskLevel *level;

    if (number > HUSK_MAX_LEVELS) {
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "%s: transforms nest at most %d levels deep",
                         interpreter->name, HUSK_MAX_LEVELS);
    }
    level = husk_alloc(sizeof *level);
    if (!level)
        return NULL;
    *level = (HuskLevel){
        .refs = 1,
        .interpreter = interpreter,
        .number = number,
        .alive = true,
        .below = husk_thread.top,
        .off_outside =
            interpreter->wrapper == HUSK_DUAL ? husk_thread.no_forward : husk_thread.no_grad,
    };
    husk_thread.top = level;
    return level;
}

void husk_level_pop(HuskLevel *level)
{
    if (husk_thread.top != level)
        return;
    husk_thread.top = level->below;
    level->alive = false;
    level->below = NULL;
}

HuskLevel *husk_level_ref(HuskLevel *level)
{
    husk_refs_add(&level->refs);
    return level;
}

void husk_level_unref(HuskLevel *level)
{
    if (!level || !husk_refs_drop(&level->refs))
        return;
    husk_notes_free(level->notes);
    husk_free(level, sizeof *level);
}

HuskTensor **husk_unwrap_inputs(const HuskLevel *level, HuskTensors inputs)
{
    HuskTensor **inner = HUSK_SCRATCH(HuskTensor *, inputs.count);

    for (int i = 0; inner && i < inputs.count; i++)
        inner[i] = husk_unwrap_at(inputs.items[i], level);
    return inner;
}
