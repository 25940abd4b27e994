/* Composites that lay values out on a grid or a diagonal. */
#include <string.h>

#include "engine/ops/family.h"

/* Each input spread along its own axis, but with the first two axes exchanged if @crossed. */
static HuskTensor **spread_on_grid(const HuskCall *call, bool crossed)
{
    HuskTensor **grids = HUSK_SCRATCH(HuskTensor *, call->n_in);
    HuskSizes sizes = {.count = call->n_in};

    if (call->n_in == 0 || call->n_in > HUSK_MAX_DIMS)
        return husk_fail_shape("%s needs from 1 to %d tensors", call->op->name, HUSK_MAX_DIMS);
    crossed &= call->n_in > 1;
    for (int i = 0; i < call->n_in; i++) {
        if (!husk_require_ndim(call, i, 0, 1))
            return NULL;
        if (call->in[i]->dtype != call->in[0]->dtype) {
            return husk_fail_dtype("%s: %s and %s differ in dtype", call->op->name,
                                   husk_show(call->in[0]).text, husk_show(call->in[i]).text);
        }
        sizes.items[crossed && i < 2 ? 1 - i : i] = husk_numel(call->in[i]);
    }
    for (int i = 0; grids && i < call->n_in; i++) {
        HuskSizes column = {0};

        for (int dim = 0; dim < sizes.count; dim++)
            husk_sizes_push(&column, dim == (crossed && i < 2 ? 1 - i : i) ? sizes.items[dim] : 1);
        grids[i] = husk_expand(husk_reshape(call->in[i], husk_ints(&column)), husk_ints(&sizes));
    }
    return grids;
}

static HuskTensor *compose_meshgrid(HuskCall *call)
{
    const char *indexing = call->args[0].absent ? "ij" : call->args[0].text;
    bool crossed = strcmp(indexing, "xy") == 0;

    if (!crossed && strcmp(indexing, "ij") != 0)
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "meshgrid: indexing must be 'ij' or 'xy'");

    HuskTensor **grids = spread_on_grid(call, crossed);
    return grids ? husk_return_many(call, (HuskTensors){grids, call->n_in}) : NULL;
}
HUSK_COMPOSITE_MANY(meshgrid, meshgrid, "Tensor[] tensors, *, str? indexing=None", "Tensor[]");

static HuskTensor *compose_cartesian_prod(HuskCall *call)
{
    HuskTensor **grids = spread_on_grid(call, false);

    if (!grids || call->n_in == 1)
        return grids ? grids[0] : NULL;
    return husk_flatten(husk_stack((HuskTensors){grids, call->n_in}, -1), 0, -2);
}
HUSK_COMPOSITE(cartesian_prod, cartesian_prod, "Tensor[] tensors");

static HuskSize columns_of(const HuskTensor *block)
{
    return husk_size_fix(husk_size_at(block, block->ndim - 1));
}

static HuskTensor *compose_block_diag(HuskCall *call)
{
    HuskTensor **bands = HUSK_SCRATCH(HuskTensor *, call->n_in);
    HuskDType dtype = husk_promote(husk_inputs(call));
    HuskSize width = 0;
    HuskSize start = 0;

    for (int i = 0; i < call->n_in; i++) {
        if (!husk_require_ndim(call, i, 0, 2))
            return NULL;
        width = husk_size_add(width, columns_of(call->in[i]));
    }
    for (int i = 0; bands && i < call->n_in; i++) {
        HuskSize rows = call->in[i]->ndim == 2 ? husk_size_fix(call->in[i]->sizes[0]) : 1;
        HuskSize columns = columns_of(call->in[i]);
        HuskTensor *block =
            husk_reshape_if_needed(husk_to(call->in[i], dtype), HUSK_INTS(rows, columns));

        bands[i] = husk_slice_scatter(husk_zeros(HUSK_INTS(rows, width), dtype), block, 1, start,
                                      husk_size_add(start, columns), 1);
        start = husk_size_add(start, columns);
    }
    return bands ? husk_cat((HuskTensors){bands, call->n_in}, 0) : NULL;
}
HUSK_COMPOSITE(block_diag, block_diag, "Tensor[] tensors");

static HuskTensor *compose_diagflat(HuskCall *call)
{
    return husk_diag_embed(husk_flatten(call->in[0], 0, -1), call->args[0].integer, -2, -1);
}
HUSK_COMPOSITE(diagflat, diagflat, "Tensor self, int offset=0");

/* The elements are counted here, not read from the mask, which may be fake. */
static HuskTensor *triangle_indices(const HuskCall *call, const HuskOp *op)
{
    HuskSize rows = husk_size_fix(call->args[0].integer);
    HuskSize columns = husk_size_fix(call->args[1].integer);
    HuskTensor *full = husk_ones(HUSK_INTS(rows, columns), HUSK_BOOL);
    HuskTensor *triangle = husk_call(op, HUSK_TENSORS(full), &call->args[2]);
    HuskSize count = 0;

    if (!triangle)
        return NULL;

    HuskSize offset =
        husk_size_max(husk_size_min(husk_size_fix(call->args[2].integer), columns), -rows);
    for (HuskSize row = 0; columns && row < rows; row++) {
        HuskSize left =
            husk_size_min(husk_size_max(row + offset + (op == &husk_op_tril), 0), columns);

        count += op == &husk_op_tril ? left : columns - left;
    }

    HuskTensor *ends = husk_cumsum(husk_flatten(triangle, 0, -1), 0);
    HuskTensor *places = husk_search_rows(ends, husk_count_to(count), true);
    HuskTensor *width = husk_integer(husk_size_max(columns, 1));
    HuskTensor *row_numbers = husk_floor_divide(places, width);

    return husk_to(husk_stack(HUSK_TENSORS(row_numbers, husk_remainder(places, width)), 0),
                   husk_dtype_or(call, 3, HUSK_INT64));
}

#define TRIANGLE_INDICES(op)                                  \
    static HuskTensor *compose_##op##_indices(HuskCall *call) \
    {                                                         \
        return triangle_indices(call, &husk_op_##op);         \
    }                                                         \
    HUSK_COMPOSITE(op##_indices, op##_indices,                \
                   "int row, int col, int offset=0, *, dtype? dtype=None")

TRIANGLE_INDICES(tril);
TRIANGLE_INDICES(triu);
