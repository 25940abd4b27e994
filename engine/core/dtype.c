#include "engine/core/dtype.h"

#include "engine/core/tensor.h"

static _Atomic HuskDType default_dtype = HUSK_FLOAT32;

HuskDType husk_default_dtype(void)
{
    return default_dtype;
}

void husk_set_default_dtype(HuskDType dtype)
{
    default_dtype = dtype;
}

static int category(HuskDType dtype)
{
    return (dtype != HUSK_BOOL) + husk_is_float(dtype);
}

/* The usual case: floats of one dtype, and perhaps numbers. */
static bool is_led_by_first(HuskTensors operands)
{
    const HuskTensor *first = operands.items[0];

    for (int i = 1; i < operands.count; i++) {
        if (operands.items[i]->dtype != first->dtype && !operands.items[i]->is_number)
            return false;
    }
    return husk_is_float(first->dtype) && !first->is_number;
}

HuskDType husk_promote(HuskTensors operands)
{
    if (operands.count > 0 && is_led_by_first(operands))
        return operands.items[0]->dtype;

    HuskDType winner = HUSK_BOOL;
    int winning_rank = -1;

    for (int i = 0; i < operands.count; i++) {
        const HuskTensor *operand = operands.items[i];
        int weight = !operand->is_number + (operand->ndim > 0);
        int rank = category(operand->dtype) * 3 + weight;
        HuskDType dtype = operand->dtype;

        if (operand->is_number && husk_is_float(dtype))
            dtype = husk_default_dtype();
        if (rank > winning_rank || (rank == winning_rank && dtype > winner)) {
            winner = dtype;
            winning_rank = rank;
        }
    }
    return winner;
}
