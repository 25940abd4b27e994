/* The ops that writes and views are made of. */
/* clang-format off */
