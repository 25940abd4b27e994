/* Scattering that combines the values which meet in one place. */
#include <math.h>
#include <string.h>

#include "engine/kernels/gather.h"
#include "engine/ops/family.h"
#include "engine/ops/gathering.h"

static int64_t dim_of(const HuskCall *call)
{
    return call->args[0].integer;
}

/* ---- The largest and the smallest ---- */

static HuskTensor *at_indices(const HuskCall *call, HuskTensor *tensor)
{
    return husk_gather(tensor, dim_of(call), call->in[1]);
}

/* The share of the derivative that each element of input @arg has. Those that tie get the same. */
static HuskTensor *shares(const HuskCall *call, int arg)
{
    HuskDType dtype = call->out->dtype;
    HuskTensor *own_wins = husk_to(husk_eq(call->in[0], call->out), dtype);
    HuskTensor *new_wins = husk_to(husk_eq(call->in[2], at_indices(call, call->out)), dtype);
    HuskTensor *winners = husk_scatter_add(own_wins, dim_of(call), call->in[1], new_wins);

    return arg == 0 ? husk_div(own_wins, winners) : husk_div(new_wins, at_indices(call, winners));
}

static HuskTensor *extreme_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *share = shares(call, arg);

    return husk_mul(arg == 0 ? seed : at_indices(call, seed), share);
}

static HuskTensor *extreme_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *share = husk_mul(seed, shares(call, arg));

    if (arg == 0)
        return share;
    return husk_scatter_add(husk_zeros_shaped(call->out), dim_of(call), call->in[1], share);
}

#define EVERYTHING (HUSK_SAVE_BOTH | HUSK_SAVE(2) | HUSK_SAVE_OUT)

/* The source has the shape of the index. */
#define EXTREME(op)                                                       \
    const HuskOp husk_op_##op = {                                         \
        HUSK_NAMED(op, "Tensor self, Dim dim, Tensor index, Tensor src"), \
        .home = HUSK_HIDDEN,                                              \
        .shape = husk_shape_scatter,                                      \
        .kernel = husk_kernel_##op,                                       \
        .batch = husk_batch_indexed,                                      \
        .vjp = extreme_vjp,                                               \
        .jvp = extreme_jvp,                                               \
        .saves = {EVERYTHING, 0, EVERYTHING},                             \
    }

EXTREME(scatter_amax);
EXTREME(scatter_amin);

/* ---- Products ---- */

/* Sorts the factors by their place, and multiplies each run in steps of doubling reach. It never
 * divides, so derivatives of any order hold at zeros. */
static HuskTensor *scatter_product(HuskTensor *self, int64_t dim, HuskTensor *index,
                                   HuskTensor *src)
{
    HuskTensor *order = husk_argsort(index, dim, false);
    HuskTensor *places = husk_gather(index, dim, order);
    HuskTensor *running = husk_gather(src, dim, order);

    for (HuskSize reach = 1; running && husk_size_lt(reach, husk_size_at(index, dim)); reach *= 2) {
        HuskTensor *in_run = husk_eq(places, husk_shift(places, dim, reach, -1));
        HuskTensor *earlier = husk_shift(running, dim, reach, 1);

        running = husk_mul(running, husk_where(in_run, earlier, husk_boolean(true)));
    }

    HuskTensor *following =
        husk_flip(husk_shift(husk_flip(places, HUSK_INTS(dim)), dim, 1, -1), HUSK_INTS(dim));
    HuskTensor *totals = husk_where(husk_ne(places, following), running, husk_boolean(false));
    HuskTensor *untouched = husk_scatter_value(husk_ones_like(self), dim, places, husk_integer(0));
    return husk_mul(self, husk_scatter_add(untouched, dim, places, totals));
}

/* ---- The choice among them ---- */

typedef HuskTensor *(*Combine)(HuskTensor *self, int64_t dim, HuskTensor *index, HuskTensor *src);

typedef struct {
    const char *name;
    Combine combine;
    double neutral;
} Reduction;

static const Reduction *find_reduction(const HuskCall *call, const char *name)
{
    static const Reduction reductions[] = {
        {"sum", husk_scatter_add, 0},          {"mean", husk_scatter_add, 0},
        {"prod", scatter_product, 1},          {"amax", husk_scatter_amax, -INFINITY},
        {"amin", husk_scatter_amin, INFINITY},
    };

    for (size_t i = 0; i < sizeof reductions / sizeof *reductions; i++) {
        if (strcmp(name, reductions[i].name) == 0)
            return &reductions[i];
    }
    return husk_fail(HUSK_ERROR_RUNTIME, NULL,
                     "%s: reduce must be 'sum', 'prod', 'mean', 'amax' or 'amin', not '%s'",
                     call->op->name, name);
}

static HuskTensor *neutral_element(const Reduction *reduction, HuskDType dtype)
{
    int64_t largest = dtype == HUSK_INT32 ? INT32_MAX : INT64_MAX;

    if (husk_is_float(dtype) || !isinf(reduction->neutral))
        return husk_number(reduction->neutral);
    if (dtype == HUSK_BOOL)
        return husk_boolean(reduction->neutral > 0);
    return husk_integer(reduction->neutral > 0 ? largest : -largest - 1);
}

/* The part of @src that @index covers, in its shape. */
static HuskTensor *covered(HuskTensor *src, const HuskTensor *index)
{
    for (int dim = 0; src && src->ndim == index->ndim && dim < index->ndim; dim++) {
        if (!husk_size_eq(src->sizes[dim], index->sizes[dim]))
            src = husk_narrow(src, dim, 0, index->sizes[dim]);
    }
    return husk_reshape_if_needed(src, husk_sizes_of(index));
}

static HuskTensor *averaged(HuskTensor *totals, int64_t dim, HuskTensor *index, bool include_self)
{
    if (!totals)
        return NULL;

    HuskTensor *own = husk_full(husk_sizes_of(totals), husk_integer(include_self), HUSK_INT64);
    HuskTensor *counts =
        husk_scatter_add(own, dim, index, husk_ones(husk_sizes_of(index), HUSK_INT64));

    counts = husk_to(husk_clamp_min(counts, husk_integer(1)), totals->dtype);
    return (husk_is_float(totals->dtype) ? husk_div : husk_floor_divide)(totals, counts);
}

/* Inputs 0 to 2 of @call are the target, the index and the source. */
static HuskTensor *scatter_reduce(const HuskCall *call, const char *name, bool include_self)
{
    const Reduction *reduction = find_reduction(call, name);
    HuskTensor *self = call->in[0];
    HuskTensor *index = call->in[1];
    int64_t dim = dim_of(call);
    HuskShape shape;

    if (!reduction || !husk_tensors_check(husk_inputs(call)) || !husk_shape_scatter(call, &shape))
        return NULL;
    if (!include_self)
        self = husk_scatter_value(self, dim, index, neutral_element(reduction, self->dtype));
    self = reduction->combine(self, dim, index, covered(call->in[2], index));
    return strcmp(name, "mean") == 0 ? averaged(self, dim, index, include_self) : self;
}

static HuskTensor *compose_scatter_reduce(HuskCall *call)
{
    return scatter_reduce(call, call->args[1].text, call->args[2].flag);
}
HUSK_COMPOSITE(scatter_reduce, scatter_reduce,
               "Tensor self, Dim dim, Tensor index, Tensor src, str reduce, *, "
               "bool include_self=True");

static HuskTensor *compose_index_reduce(HuskCall *call)
{
    HuskCall spread = *call;

    spread.in = (HuskTensor *[]){call->in[0], husk_source_index(call), call->in[2]};
    return scatter_reduce(&spread, call->args[1].text, call->args[2].flag);
}
HUSK_COMPOSITE(index_reduce, index_reduce,
               "Tensor self, Dim dim, Tensor index, Tensor source, str reduce, *, "
               "bool include_self=True");

static HuskTensor *compose_scatter_combining(HuskCall *call)
{
    bool adds = strcmp(call->args[1].text, "add") == 0;
    HuskTensor *src = call->in[2];
    HuskCall spread = *call;

    if (!adds && strcmp(call->args[1].text, "multiply") != 0)
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "scatter: reduce must be 'add' or 'multiply'");
    if (src->is_number)
        src = husk_full(husk_sizes_of(call->in[1]), src, call->in[0]->dtype);
    spread.in = (HuskTensor *[]){call->in[0], call->in[1], src};
    return scatter_reduce(&spread, adds ? "sum" : "prod", true);
}
HUSK_COMPOSITE(scatter_combining, scatter,
               "Tensor self, Dim dim, Tensor index, Operand src, *, str reduce");
