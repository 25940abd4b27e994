/* The ops of torch.nn.functional. */
/* clang-format off */
