/* A symbolic number is a number like any other, with a fake storage: its hint, then its handle. */
#include <string.h>

#include "engine/core/error.h"
#include "engine/symbolic/guards.h"

HuskTensor *husk_known_number(HuskKnown known)
{
    if (known.dtype == HUSK_BOOL)
        return husk_boolean(known.integer);
    return known.dtype == HUSK_INT64 ? husk_integer(known.integer) : husk_number(known.real);
}

HuskTensor *husk_number_of_size(HuskSize size, HuskDType dtype)
{
    HuskTensor *number;
    HuskKnown hint;

    husk_hint_of(size, &hint);
    if (!husk_is_symbolic(size) || husk_expression(size)->operation == HUSK_REAL_CONSTANT) {
        hint.dtype = dtype;
        return husk_known_number(hint);
    }
    number = husk_tensor_without_data(dtype, HUSK_NO_INTS);
    if (!number || !(number->storage = husk_storage_new(2 * sizeof size)))
        return NULL;
    memcpy(number->storage->data, (HuskSize[]){hint.integer, size}, 2 * sizeof size);
    number->is_number = number->storage->fake = true;
    return number;
}

static HuskKnown known_from(const HuskTensor *number)
{
    HuskKnown known = {.dtype = number->dtype};

    if (number->dtype == HUSK_BOOL)
        known.integer = *(const bool *)husk_data(number);
    else
        memcpy(&known.integer, husk_data(number), sizeof known.integer);
    return known;
}

HuskSize husk_size_of_number(const HuskTensor *number)
{
    if (husk_number_symbol(number))
        return husk_number_symbol(number);
    return number->dtype == HUSK_FLOAT64 ? husk_real_constant(known_from(number).real)
                                         : known_from(number).integer;
}

HuskTensor *husk_numbers_combine(HuskOperation operation, HuskTensor *a, HuskTensor *b)
{
    if (husk_is_unary(operation))
        b = husk_integer(0);
    if (!husk_tensors_check(HUSK_TENSORS(a, b)))
        return NULL;
    if (husk_number_symbol(a) || husk_number_symbol(b)) {
        HuskSize first = husk_size_of_number(a);
        HuskSize result = husk_symbolic(operation, first, husk_size_of_number(b));

        return husk_thread.failed
                   ? NULL
                   : husk_number_of_size(result, husk_result_dtype(operation, a->dtype, b->dtype));
    }

    HuskKnown result;
    const char *trouble = husk_evaluate(operation, known_from(a), known_from(b), &result);
    return trouble ? husk_fail(HUSK_ERROR_RUNTIME, NULL, "%s", trouble) : husk_known_number(result);
}
