#include "tests/engine/fixture.h"

#include <math.h>
#include <string.h>

#include "engine/core/memory.h"
#include "engine/core/scope.h"
#include "engine/core/tensor.h"

void expect_nothing_left(void)
{
    cr_expect_eq(husk_error_take(), HUSK_OK, "%s", husk_error_message());
    cr_expect_eq(husk_current_level(), 0);
    cr_expect_eq(husk_live_blocks(), 0, "%ld blocks have leaked", husk_live_blocks());
}

double *elements_of(HuskTensor *tensor)
{
    double *elements = HUSK_SCRATCH(double, husk_numel(tensor));

    if (!husk_tensor_read(tensor, HUSK_FLOAT64, elements))
        cr_assert_fail("%s", husk_error_message());
    return elements;
}

bool are_close(HuskTensor *found, HuskTensor *expected, double tolerance)
{
    if (!found || !expected || !husk_sizes_eq(husk_sizes_of(found), husk_sizes_of(expected)))
        return false;

    const double *a = elements_of(found);
    const double *b = elements_of(expected);

    for (int64_t i = 0; i < husk_numel(found); i++) {
        bool same = a[i] == b[i] || (isnan(a[i]) && isnan(b[i]));

        if (!same && !(fabs(a[i] - b[i]) <= tolerance * (1 + fabs(b[i]))))
            return false;
    }
    return true;
}

void expect_error(HuskErrorKind kind, const char *words)
{
    cr_expect_eq(husk_error_take(), kind, "%s", husk_error_message());
    cr_expect_not_null(strstr(husk_error_message(), words), "'%s' lacks '%s'", husk_error_message(),
                       words);
}

void fail_each_allocation_of(void (*work)(void))
{
    for (long count = 1;; count++) {
        HUSK_SCOPE(scope);

        husk_fail_allocation(count);
        work();
        if (husk_fail_allocation(0) > 0)
            return;
        if (husk_error_take() != HUSK_ERROR_MEMORY)
            cr_assert_fail("allocation %ld: %s", count, husk_error_message());
    }
}
