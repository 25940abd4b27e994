/* Samples for linear algebra. */
#include "tests/engine/samples.h"

const ListedSamples linalg_samples[] = {
    {OP(bmm), {"s[2,3,2] s[2,2,4]"}},
    {OP(dot), {"s[3] s[3]", "s[0] s[0]"}},
    {OP(linear), {"s[2,3] s[4,3] s[4]", "s[3] s[2,3]"}},
    {OP(matmul),
     {"s[3] s[3]", "s[2,3] s[3]", "s[3] s[3,2]", "s[2,3] s[3,4]", "s[2,2,3] s[3]", "s[3] s[2,3,2]",
      "s[2,2,3] s[3,2]", "s[2,3] s[2,3,2]", "s[2,1,2,3] s[2,3,1]", "i5[2,3] i5[3]",
      "s[2,0] s[0,3]"}},
    {OP(mm), {"s[2,3] s[3,4]"}},
    {OP(mv), {"s[2,3] s[3]"}},
    {OP(outer), {"s[2] s[3]"}},
    {0},
};
