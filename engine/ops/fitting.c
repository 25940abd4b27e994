#include "engine/ops/family.h"

HuskTensor *husk_reshape_if_needed(HuskTensor *tensor, HuskInts sizes)
{
    return !tensor || husk_sizes_eq(husk_sizes_of(tensor), sizes) ? tensor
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
