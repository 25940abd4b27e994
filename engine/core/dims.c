#include "engine/core/dims.h"

#include <inttypes.h>

#include "engine/core/describe.h"
#include "engine/core/error.h"
#include "engine/core/scope.h"

bool husk_wrap_dim(int64_t *dim, int ndim, const char *who)
{
    int count = ndim ? ndim : 1;

    if (*dim < -count || *dim >= count) {
        return husk_fail(HUSK_ERROR_INDEX, HUSK_BAD_DIMS,
                         "%s: dimension %" PRId64 " is out of range; it must be from %d to %d", who,
                         *dim, -count, count - 1);
    }
    if (*dim < 0)
        *dim += count;
    return true;
}

static bool wrap_dims(HuskArg *arg, bool empty_means_all, int ndim, const char *who)
{
    HuskInts given = arg->absent ? HUSK_NO_INTS : arg->ints;
    int count = given.count == 0 && empty_means_all ? ndim : given.count;
    int64_t *dims = HUSK_SCRATCH(int64_t, count);
    uint64_t seen = 0;

    if (!dims)
        return false;
    for (int i = 0; i < count; i++) {
        dims[i] = given.count ? given.items[i] : i;
        if (!husk_wrap_dim(&dims[i], ndim, who))
            return false;
        if (husk_has_dim(seen, dims[i])) {
            return husk_fail(HUSK_ERROR_RUNTIME, HUSK_BAD_DIMS,
                             "%s: %s names dimension %" PRId64 " twice", who,
                             husk_show_ints(given).text, dims[i]);
        }
        seen |= UINT64_C(1) << dims[i];
    }
    *arg = (HuskArg){.ints = {dims, ndim ? count : 0}};
    return true;
}

bool husk_normalise_dims(const HuskCall *call, HuskArg *args)
{
    const char *who = call->op->name;

    if (call->n_in == 0)
        return husk_fail(HUSK_ERROR_VALUE, NULL, "%s: the list of tensors is empty", who);

    int ndim = call->in[0]->ndim;
    for (int i = 0; i < call->signature->count; i++) {
        const HuskParameter *parameter = &call->signature->parameters[i];

        if (husk_is_input(parameter))
            continue;

        HuskArg *arg = &args[parameter->index];
        *arg = call->args[parameter->index];
        if (parameter->type == HUSK_TYPE_DIMS)
            wrap_dims(arg, parameter->optional, ndim, who);
        else if (parameter->type == HUSK_TYPE_DIM && !arg->absent)
            husk_wrap_dim(&arg->integer, ndim, who);
        else if (parameter->type == HUSK_TYPE_NEW_DIM)
            husk_wrap_dim(&arg->integer, ndim + 1, who);
    }
    return !husk_thread.failed;
}
