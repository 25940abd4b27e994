#include "engine/ops/family.h"
#include "engine/symbolic/arguments.h"

HuskTensor *husk_reshape_if_needed(HuskTensor *tensor, HuskInts sizes)
{
    return !tensor || husk_sizes_same(husk_sizes_of(tensor), sizes) ? tensor
                                                                    : husk_reshape(tensor, sizes);
}

static HuskTensor *cast_like(HuskTensor *tensor, const HuskTensor *like)
{
    return !tensor || tensor->dtype == like->dtype ? tensor : husk_to(tensor, like->dtype);
}

HuskTensor *husk_expand_like(HuskTensor *tensor, const HuskTensor *like)
{
    tensor = cast_like(tensor, like);
    if (!tensor || husk_sizes_eq(husk_sizes_of(tensor), husk_sizes_of(like)))
        return tensor;
    return husk_expand(tensor, husk_sizes_of(like));
}

HuskTensor *husk_reduce_like(HuskTensor *tensor, const HuskTensor *like)
{
    if (tensor && !husk_sizes_eq(husk_sizes_of(tensor), husk_sizes_of(like)))
        tensor = husk_sum_to_size(tensor, husk_sizes_of(like));
    return cast_like(tensor, like);
}

static bool has_order(const HuskTensor *tensor, const int64_t *outermost_first)
{
    HuskSize strides[HUSK_MAX_DIMS];
    HuskSize expected = 1;

    husk_lane_strides(tensor, strides);
    for (int place = tensor->ndim - 1; place >= 0; place--) {
        int64_t dim = outermost_first[place];

        if (husk_size_is_several(tensor->sizes[dim]) && !husk_size_same(strides[dim], expected))
            return false;
        expected = husk_size_mul(expected, tensor->sizes[dim]);
    }
    return true;
}

HuskTensor *husk_lay_out_like(HuskTensor *tensor, const HuskTensor *like)
{
    const HuskSize *strides = husk_examples_of((HuskInts){husk_strides(like), like->ndim}).items;
    int64_t order[HUSK_MAX_DIMS] = {0};
    int64_t places[HUSK_MAX_DIMS] = {0};

    if (!tensor || !strides || tensor->ndim != like->ndim)
        return strides ? tensor : NULL;
    for (int dim = 0; dim < like->ndim; dim++) {
        for (int other = 0; other < like->ndim; other++)
            places[dim] +=
                strides[other] > strides[dim] || (strides[other] == strides[dim] && other < dim);
        order[places[dim]] = dim;
    }
    if (has_order(tensor, order))
        return tensor;
    tensor = husk_contiguous(husk_permute(tensor, (HuskInts){order, like->ndim}));
    return husk_permute(tensor, (HuskInts){places, like->ndim});
}

HuskTensor *husk_restore_dims(HuskTensor *reduced, const HuskTensor *like, HuskInts dims)
{
    HuskSizes sizes;

    /* Broadcasting puts back leading axes by itself. */
    if (!reduced || reduced->ndim == 0)
        return reduced;
    husk_sizes_set(&sizes, husk_sizes_of(like));
    for (int i = 0; i < dims.count; i++)
        sizes.items[dims.items[i]] = 1;
    return husk_reshape_if_needed(reduced, husk_ints(&sizes));
}

HuskTensor *husk_zeros_shaped(const HuskTensor *like)
{
    return husk_zeros(husk_sizes_of(like), like->dtype);
}

HuskTensor *husk_count_to(HuskSize end)
{
    return husk_arange(husk_integer(0), husk_integer(end), husk_integer(1), HUSK_INT64);
}
