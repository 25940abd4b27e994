/* The ops that writes and views are made of. */
/* clang-format off */

/* copies.c */
HUSK_BINARY(copy)
HUSK_BINARY(fill)
HUSK_UNARY(zero)

/* windows.c */
HUSK_OP(windows, (HuskTensor *self, int64_t dim, HuskInts sizes, HuskInts steps, int64_t start),
        IN(self), ARGS(INT(dim), INTS(sizes), INTS(steps), INT(start)))
HUSK_SCRIPT_OP(unfold)
HUSK_SCRIPT_OP(as_strided)
