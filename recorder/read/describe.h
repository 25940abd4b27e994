/* How events and tensors are put into words, everywhere. Each function appends to @text. */
#pragma once

#include "recorder/read/onion.h"
#include "recorder/read/values.h"

/* "f32[2, 3]" */
void husk_describe_ring(HuskText *text, const HuskRing *ring);

/* The same for the axes that @values have. */
void husk_describe_values(HuskText *text, const HuskValues *values);

/* "Batched, axis 0", "Tracks gradients", "Plain tensor, cpu, 9.2 kB" */
void husk_describe_wrapper(HuskText *text, HuskTrace *trace, const HuskOnion *onion, int index);

/* "; its level has ended" if that is so at @event; else nothing. */
void husk_describe_escape(HuskText *text, HuskTrace *trace, const HuskRing *ring, HuskId event);

/* The level that a ring belongs to, "vmap 3", or "value" for the plain tensor. */
void husk_describe_ring_label(HuskText *text, const HuskRing *ring);

/* The shape of @tensor as an operand of @event. */
void husk_describe_operand(HuskText *text, HuskTrace *trace, HuskId tensor, HuskId event);

/* The same, after the vmap levels that batch it out of sight: "f32[v1 v3 | 2, 3]". */
void husk_describe_batched_operand(HuskText *text, HuskTrace *trace, HuskId tensor, HuskId event);

/* Who acts: "vmap 3", "autograd", "kernel". Nothing for a call, a wrap, an unwrap or an error. */
void husk_describe_label(HuskText *text, const HuskEvent *event);

/* "  in encoder.0 (Linear)" if a module is running at @frame, which may be NULL; else nothing. */
void husk_describe_module(HuskText *text, const HuskFrame *frame);

/* "Written by add_ in event 48", of a tensor that has an earlier value. */
void husk_describe_write(HuskText *text, HuskTrace *trace, HuskId tensor);

typedef enum {
    HUSK_DESCRIBE_NAME = 1 << 0,       /* "mul", "wrap x", "backward of mul", "grad(loss)" */
    HUSK_DESCRIBE_INPUTS = 1 << 1,     /* "(f32[2, 3], 0.5)"; of a transform, its options */
    HUSK_DESCRIBE_OUTPUTS = 1 << 2,    /* "f32[2, 3]", after " -> " unless it stands alone */
    HUSK_DESCRIBE_TENSOR_IDS = 1 << 3, /* "#7 f32[2, 3]", and "on cuda:0" where that applies */
    HUSK_DESCRIBE_BATCHES = 1 << 4,    /* "f32[v1 | 2, 3]" */
    HUSK_DESCRIBE_OP = HUSK_DESCRIBE_NAME | HUSK_DESCRIBE_INPUTS | HUSK_DESCRIBE_OUTPUTS,
} HuskDescribeFlags;

/* "mul(f32[2, 3], 0.5) -> f32[2, 3]". An error's inputs are the first line of its message. */
void husk_describe_event(HuskText *text, HuskTrace *trace, const HuskEvent *event,
                         HuskDescribeFlags flags);

/* What a dispatch or a kernel did, as a sentence: "Batching rule: peels axis 0, size 4". */
void husk_describe_action(HuskText *text, HuskTrace *trace, const HuskEvent *event);

/* "NaN", "Inf" or "NaN, Inf" if an output holds any; else NULL. */
const char *husk_describe_non_finite(HuskTrace *trace, HuskId event);

/* The same for the inputs. */
const char *husk_describe_non_finite_inputs(HuskTrace *trace, HuskId event);
