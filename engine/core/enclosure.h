/*
 * The stretch of a program in which one function runs: a branch, a loop's body, or a function that
 * is being captured.
 *
 * Such a function may close over any tensor, and nothing lists which. So every tensor and storage
 * notes the era in which it was made, and each enclosure begins a later one. What is older than an
 * enclosure comes from outside it.
 */
#pragma once

#include "engine/core/tensor-map.h"
#include "engine/core/tensor.h"

struct HuskEnclosure {
    /* Set by whoever opens it. */
    const char *role;  /* "true_fn", which may not write to what comes from outside; or NULL */
    const char *owner; /* "cond" */
    bool fakes;        /* no kernel runs: results have a shape and no values */
    bool dispensable;  /* it only checks, and the check is dropped if it needs values */
    bool hoists;       /* an op that reads nothing captured in it runs outside it */

    /* Gives the tensor that stands for one from outside. It runs outside. May be NULL. */
    HuskTensor *(*replace)(HuskEnclosure *enclosure, HuskTensor *outside);
    struct HuskCapture *capture; /* where the ops go; may be NULL */

    /* Filled in when it opens. */
    HuskEnclosure *outer;
    uint64_t era;
    HuskPosture outside;
    HuskTensorMap replaced;
    HuskTensorMap hoisted; /* results of ops that ran outside it, with memory of their own */
    bool wanted_values;
    bool drew, wrote; /* in a kernel of its own */
};

/* An enclosure inside one that fakes does so too. */
void husk_enclosure_open(HuskEnclosure *enclosure);
void husk_enclosure_close(HuskEnclosure *enclosure);

/* @tensor as the innermost enclosure has it. */
HuskTensor *husk_admit(HuskTensor *tensor);

/* Whether the memory that @tensor shows was there before @enclosure opened. */
bool husk_memory_predates(const HuskTensor *tensor, const HuskEnclosure *enclosure);

/* Raises if @target comes from outside a function that may not write to such tensors. */
bool husk_enclosure_check_write(HuskTensor *target, const char *who);

/* Raises that @who cannot have the values of the fake @tensor. Returns NULL. */
void *husk_refuse_fake(HuskTensor *tensor, const char *who);

static inline bool husk_is_faking(void)
{
    return husk_thread.enclosure && husk_thread.enclosure->fakes;
}

static inline struct HuskCapture *husk_current_capture(void)
{
    return husk_thread.enclosure ? husk_thread.enclosure->capture : NULL;
}

static inline void husk_enclosure_resume(HuskEnclosure *const *enclosure)
{
    husk_thread.enclosure = *enclosure;
    husk_thread.era = *enclosure ? (*enclosure)->era : 0;
}

/* Goes out to the enclosure that @tensor was made in. */
void husk_step_out_to(const HuskTensor *tensor);

/* Whether what reads @tensor may do so outside the present enclosure. */
static inline bool husk_can_hoist_read(HuskTensor *tensor)
{
    const HuskEnclosure *enclosure = husk_thread.enclosure;

    return enclosure && enclosure->hoists && !husk_thread.top &&
           husk_innermost(tensor)->mark.era != enclosure->era;
}

/* Whether the same holds for a write: @target was made by the function, and its capture has not
 * read it. */
bool husk_can_hoist_write(const HuskTensor *target);

/* Goes out of the present enclosure, to the levels around it. */
void husk_hoist(void);

/* Makes @results, which have been computed from @inputs just outside @enclosure, come
 * from there. */
void husk_note_hoisted(HuskEnclosure *enclosure, HuskTensors inputs, HuskTensors results);

/* Comes back to the present enclosure at the end of the block. */
#define HUSK_KEEP_ENCLOSURE                                                                       \
    __attribute__((cleanup(husk_enclosure_resume), unused)) HuskEnclosure *const kept_enclosure = \
        husk_thread.enclosure
