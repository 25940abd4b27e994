#include "engine/wrappers/jagged.h"

#include <inttypes.h>

#include "engine/core/describe.h"
#include "engine/core/enclosure.h"
#include "engine/core/inspect.h"
#include "engine/core/memory.h"
#include "engine/core/scope.h"
#include "engine/kernels/walk.h"
#include "engine/symbolic/expression.h"

enum {
    VALUES,
    OFFSETS,
    N_PARTS
};

static const HuskSubclassType jagged_type;

const HuskJagged *husk_jagged(const HuskTensor *tensor)
{
    const HuskSubclass *subclass = tensor->subclass;

    return subclass && subclass->type == &jagged_type ? subclass->state : NULL;
}

HuskTensor *husk_jagged_values(const HuskTensor *jagged)
{
    return husk_admit(jagged->subclass->parts[VALUES].tensor);
}

HuskTensor *husk_jagged_offsets(const HuskTensor *jagged)
{
    return husk_admit(jagged->subclass->parts[OFFSETS].tensor);
}

/* ---- Ragged sizes ---- */

static uint32_t ragged_number_of(HuskTensor *offsets)
{
    static atomic_uint last;
    HuskTensor *plain = husk_innermost(offsets);

    if (!plain->ragged)
        plain->ragged = ++last % (HUSK_RAGGED_BIT - 1) + (last >= HUSK_RAGGED_BIT - 1);
    return plain->ragged;
}

static bool could_be_offsets(const HuskTensor *tensor)
{
    return tensor->ndim == 1 && (tensor->dtype == HUSK_INT64 || tensor->dtype == HUSK_INT32);
}

void husk_share_ragged_size(HuskTensor *offsets, HuskTensor *copy)
{
    if (copy && could_be_offsets(offsets))
        husk_innermost(copy)->ragged = ragged_number_of(offsets);
}

HuskSize husk_ragged_size_in(HuskInts sizes)
{
    for (int i = 0; i < sizes.count; i++) {
        if (husk_is_ragged(sizes.items[i]))
            return sizes.items[i];
    }
    return 0;
}

bool husk_jagged_check_same_rows(HuskTensor *a, HuskTensor *b, const char *who)
{
    const HuskJaggedRows *first = husk_jagged(a)->rows, *second = husk_jagged(b)->rows;

    return first->size == second->size ||
           husk_fail_on(
               b, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
               "%s: the ragged sizes of %s and %s differ. Only tensors with the very same "
               "offsets tensor share one, so build the second with "
               "nested_tensor_from_jagged(second.values(), first.offsets())%s%s%s",
               who, husk_show(a).text, husk_show(b).text,
               husk_show_place("they", "meet", husk_place_here()).text,
               husk_show_place(husk_show_size(first->size).text, "was made", first->place).text,
               husk_show_place(husk_show_size(second->size).text, "was made", second->place).text);
}

/* ---- Making one ---- */

static void unref_rows(HuskJaggedRows *rows)
{
    if (rows && husk_refs_drop(&rows->refs))
        husk_free(rows, sizeof *rows);
}

static void release(void *state)
{
    HuskJagged *jagged = state;

    unref_rows(jagged->rows);
    husk_free(jagged, sizeof *jagged);
}

/* The stride of the batch would be a multiple of the ragged size. Nothing here reads it. */
static HuskTensor *layout_around(const HuskTensor *values, const HuskTensor *offsets,
                                 HuskSize ragged, int dim)
{
    HuskSize strides[1 + HUSK_MAX_DIMS] = {ragged};
    HuskSizes sizes;

    husk_lane_strides(values, strides + 1);
    husk_sizes_set(&sizes, HUSK_INTS(husk_size_sub(offsets->sizes[0], 1)));
    husk_sizes_extend(&sizes, values->sizes, values->ndim);
    sizes.items[dim] = ragged;
    return husk_tensor_laid_out(values->dtype, husk_ints(&sizes), strides,
                                husk_lane_offset(values));
}

static HuskTensor *assemble(HuskTensor *values, HuskTensor *offsets, HuskJaggedRows *rows, int dim)
{
    HuskTensor *tensor = values && offsets ? layout_around(values, offsets, rows->size, dim) : NULL;
    HuskJagged *jagged = tensor ? husk_alloc(sizeof *jagged) : NULL;
    HuskPart parts[N_PARTS] = {{"_values", values}, {"_offsets", offsets}};

    if (!jagged)
        return NULL;
    *jagged = (HuskJagged){rows, dim};
    husk_refs_add(&rows->refs);
    if (!husk_subclass_new(tensor, &jagged_type, "NestedTensor", jagged))
        return NULL;

    /* Writes, aliases and fake modes are those of its values. */
    if (husk_innermost(values)->storage)
        tensor->storage->era = husk_innermost(values)->storage->era;
    return husk_subclass_set_parts(tensor->subclass, parts, N_PARTS) ? tensor : NULL;
}

static HuskTensor *with_new_rows(HuskTensor *values, HuskTensor *offsets, int dim,
                                 HuskJaggedRows like)
{
    HuskJaggedRows *rows = husk_alloc(sizeof *rows);
    HuskTensor *tensor;

    if (!rows)
        return NULL;
    *rows = (HuskJaggedRows){1,
                             husk_handle_from(HUSK_RAGGED_BIT | ragged_number_of(offsets)),
                             {like.lengths[0], like.lengths[1]},
                             like.is_stale,
                             like.place};
    tensor = assemble(values, offsets, rows, dim);
    unref_rows(rows);
    return tensor;
}

static bool check_offset_values(HuskTensor *offsets, HuskSize total)
{
    const HuskTensor *plain = husk_innermost(offsets);
    int64_t *starts = HUSK_SCRATCH(int64_t, plain->sizes[0]);

    if (starts)
        husk_copy_out(plain, HUSK_INT64, starts);
    for (HuskSize i = 0; starts && i < plain->sizes[0]; i++) {
        if (starts[i] < (i ? starts[i - 1] : 0) || !husk_size_fits(starts[i], total)) {
            return husk_fail_on(offsets, HUSK_ERROR_VALUE, HUSK_BAD_INDEX,
                                "the offsets of a jagged tensor must not fall, and must lie from 0 "
                                "to %" PRId64 ", the number of packed positions; offset %" PRId64
                                " is %" PRId64,
                                total, i, starts[i]);
        }
    }
    return starts != NULL;
}

static bool check_parts(HuskTensor *values, HuskTensor *offsets, int dim)
{
    if (!could_be_offsets(offsets) || offsets->sizes[0] == 0 || dim < 1 || dim > values->ndim ||
        husk_is_outermost(values) || husk_innermost(offsets)->subclass) {
        return husk_fail_on(offsets, HUSK_ERROR_VALUE, HUSK_SHAPE_MISMATCH,
                            "a jagged tensor needs a vector of integer offsets, and dense values "
                            "with an axis for its ragged dimension %d, not %s and %s",
                            dim, husk_show(offsets).text, husk_show(values).text);
    }
    if (husk_innermost(offsets)->ndim != 1) {
        return husk_fail_on(offsets, HUSK_ERROR_NOT_IMPLEMENTED, HUSK_DATA_DEPENDENT,
                            "the offsets %s differ by lane, but a jagged tensor has one ragged "
                            "size. Map over its values alone",
                            husk_show_wrapped(offsets).text);
    }
    return husk_is_fake(offsets) || husk_is_meta(offsets) ||
           check_offset_values(offsets, values->sizes[dim - 1]);
}

HuskTensor *husk_jagged_new(HuskTensor *values, HuskTensor *offsets, int dim,
                            const HuskSize lengths[2])
{
    HuskJaggedRows rows = {
        .lengths = {lengths ? lengths[0] : HUSK_NO_LENGTH, lengths ? lengths[1] : HUSK_NO_LENGTH}};

    if (!husk_tensors_check(HUSK_TENSORS(values, offsets)) || !check_parts(values, offsets, dim))
        return NULL;
    rows.place = husk_place_here();
    return with_new_rows(values, offsets, dim, rows);
}

HuskTensor *husk_jagged_with(const HuskTensor *like, HuskTensor *values, int dim)
{
    return assemble(values, husk_jagged_offsets(like), husk_jagged(like)->rows, dim);
}

static HuskTensor *rebuild(const HuskSubclass *like, const HuskTensor *layout, HuskTensors parts,
                           bool same_values)
{
    const HuskJagged *jagged = like->state;
    HuskJaggedRows rows = {.lengths = {jagged->rows->lengths[0], jagged->rows->lengths[1]},
                           .is_stale = jagged->rows->is_stale || !same_values,
                           .place = jagged->rows->place};

    if (!check_parts(parts.items[VALUES], parts.items[OFFSETS], jagged->dim))
        return NULL;
    return with_new_rows(parts.items[VALUES], parts.items[OFFSETS], jagged->dim, rows);
}

static bool are_alike(const HuskSubclass *a, const HuskSubclass *b)
{
    return ((const HuskJagged *)a->state)->dim == ((const HuskJagged *)b->state)->dim;
}

static HuskTensor *read_element(HuskTensor *tensor)
{
    return husk_number_in(husk_jagged_values(tensor), "item");
}

static const HuskSubclassType jagged_type = {
    .wrapper = "jagged",
    .is_always_outermost = true,
    .takes = husk_jagged_takes,
    .dispatch = husk_jagged_dispatch,
    .read = read_element,
    .rebuild = rebuild,
    .are_alike = are_alike,
    .release = release,
};
