/*
 * A toy engine that records as the real one does, so that a test can spell out a program and get a
 * trace with true values in it, without Python.
 *
 * It knows a few float32 ops and does not broadcast. One trace is written at a time, and misuse
 * aborts.
 */
#pragma once

#include <glib.h>

#include "recorder/write/writer.h"

#define TOY_MAX_DIMS 8

typedef struct Toy Toy;

void toy_start(const char *path, HuskKeep keep, int64_t budget);

/* Ends what is still open, closes the trace and frees all tensors. */
void toy_finish(void);

/* Frees the tensors made so far. No transform may be open. */
void toy_release(void);

/* For rows that the toy does not write. */
HuskWriter *toy_writer(void);

/* ---- The user's code ---- */

void toy_source(const char *path, const char *text);

/* What follows happens on @line. Its result is assigned to @target, which may be NULL. */
void toy_line(const char *function, int line, const char *target);

/* ---- Tensors and ops ---- */

/* A tensor from outside the recording. Without @elements it holds 1, 2, 3... */
Toy *toy_tensor_of(int ndim, const int64_t *shape, const float *elements);
#define toy_tensor(elements, ...) \
    toy_tensor_of(G_N_ELEMENTS(((int64_t[]){__VA_ARGS__})), (int64_t[]){__VA_ARGS__}, elements)

HuskId toy_id(const Toy *x);

Toy *toy_sin(Toy *x);
Toy *toy_cos(Toy *x);
Toy *toy_log(Toy *x);
Toy *toy_add(Toy *a, Toy *b);
Toy *toy_mul(Toy *a, Toy *b);
Toy *toy_div(Toy *a, Toy *b);
Toy *toy_scale(Toy *x, double factor); /* recorded as mul */
Toy *toy_sum(Toy *x, int dim);
Toy *toy_expand(Toy *x, int dim, int64_t size); /* inserts an axis */
Toy *toy_movedim(Toy *x, int source, int destination);

/* Records a call of @op that ends the program with a RuntimeError. Only toy_finish() may follow. */
void toy_fail(const char *op, Toy *a, Toy *b, const char *message);

/* ---- Transforms ---- */

void toy_push_vmap(const char *function, int64_t size);
void toy_push_grad(const char *function);
void toy_push_jvp(const char *function);

/* Each wraps the argument @name of the innermost transform. */
Toy *toy_wrap_batched(const char *name, Toy *x, int in_dim);
Toy *toy_wrap_tracked(const char *name, Toy *x);
Toy *toy_wrap_dual(const char *name, Toy *x, Toy *tangent);

/* Ends the innermost transform, whose function returned @result. vmap gives the results along axis
 * 0, grad the gradient of its first argument, and jvp the tangent. */
Toy *toy_pop(Toy *result);
