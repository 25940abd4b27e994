/* The ops of linear algebra. */
/* clang-format off */

/* products.c */
HUSK_SCRIPT_OP(linear)
