/* Samples for the ops that writes and views are made of. */
#include "tests/engine/samples.h"

const ListedSamples writes_samples[] = {
    {OP(as_strided), {"s[2,3] [2,2] [1,2] 1", "s[6] [3,2] [1,1]", "s[] [2] [0]"}},
    {OP(copy), {"s[2,3] s[3]", "s[2] i5[]", "i5[2] i5[2]", "s[] s[]", "s[2] 2"}},
    {OP(fill), {"s[2,3] s[]", "s[2] 2", "s[0] 1"}},
    {OP(unfold), {"s[2,5] 1 3 1", "s[5,2] 0 2 2", "s[] 0 1 1", "s[3] 0 0 1"}},
    {OP(windows), {"s[2,6] 1 [2,2] [1,2] 1", "s[4,2] 0 [] [] 2", "s[4] 0 [3,2] [1,1] 0"}},
    {0},
};
