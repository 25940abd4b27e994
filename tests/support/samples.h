/* Ready-made traces. Each function writes one at @path. */
#pragma once

#include "tests/support/toy.h"

/* The program below, as "/home/ada/work/train.py". */
extern const char sample_train_source[];

/**
 * Three levels, vmap 1 (size 4), grad 2 and vmap 3 (size 2):
 *
 *      4  def head(w, x):
 *      5      s = x * w
 *      6      z = torch.log(s)
 *      7      return z.sum(0)
 *      9  def loss(ws, x):
 *     10      out = vmap(head, in_dims=(0, None))(ws, x)
 *     11      return (out * 0.5).sum(0)
 *     13  g = vmap(grad(loss), in_dims=(None, 0))(ws, xs)
 *
 * ws is [2, 3] and xs [4, 3]; both hold 1, 2, 3..., except that xs[1, 2] is -6 and xs[3, 0] is 0.
 * So z has a NaN where vmap 1 is at index 1, and a -inf where it is at 3.
 */
void sample_per_sample(const char *path, HuskKeep keep);

/* The same program once more, into the trace that the toy is writing. Returns g. */
Toy *sample_run_per_sample(void);

/**
 * vmap 1 (size 2, along axis 1) over jvp 2, as "wave.py":
 *
 *      1  def wave(x):
 *      2      y = torch.sin(x)
 *      3      return y * x
 *      5  slopes = vmap(lambda x: jvp(wave, (x,), (t,))[1], in_dims=1)(xs)
 *
 * xs is [3, 2] and t is [3]; both hold 1, 2, 3...
 */
void sample_tangents(const char *path);

/* Under vmap 1 and grad 2, line 3 of "broken.py" adds an f32[3] to an f32[5], which is fatal. */
void sample_failure(const char *path);

/* sample_per_sample(), as if the program had been killed inside the kernel of log. */
void sample_cut_short(const char *path);

/**
 * At least @n_events events. First comes one op on a @side by @side tensor with a single NaN, at
 * [side / 3, side / 2]. Half of the rest are calls of the per-sample program; the other half is a
 * loop inside one vmap(grad(...)), with its backward pass. The last op is the only cos outside
 * that. Larger values keep only their statistics, except those of the first op.
 */
void sample_long_run(const char *path, int64_t n_events, int64_t side);
