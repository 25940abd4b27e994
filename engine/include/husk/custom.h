/* Functions with derivatives and batching rules of their own, as torch.autograd.Function. */
#pragma once

#include <husk/transforms.h>

/* What one level remembers of one call. */
typedef struct HuskContext HuskContext;

typedef struct {
    int64_t batch_size;
    HuskRandomness randomness;
    const int64_t *in_dims; /* HUSK_UNMAPPED where an input is not batched */
} HuskBatchInfo;

/*
 * Each callback returns false only with an error pending. All but @name and @forward may be NULL.
 * The struct must outlive every graph that its calls become part of.
 */
typedef struct {
    const char *name;

    /* Sees plain tensors, and runs with no transform and no grad. Fills in the outputs. */
    bool (*forward)(HuskTensors inputs, HuskReturn *result, void *data);

    /* Called for each level that differentiates, with the tensors as that level sees them. */
    bool (*setup)(HuskContext *context, HuskTensors inputs, HuskTensors outputs, void *data);

    /* From a gradient for each output to one for each input. @gradients starts as NULLs. */
    bool (*backward)(HuskContext *context, HuskTensors seeds, HuskTensor **gradients);

    /* From a tangent for each input to one for each output, likewise. */
    bool (*jvp)(HuskContext *context, HuskTensors tangents, HuskTensor **pushed);

    /* Sees the inputs with their batch axes. Fills in the outputs and their out_dims. */
    bool (*vmap)(const HuskBatchInfo *info, HuskTensors inputs, HuskReturn *result, void *data);

    bool generate_vmap_rule; /* in place of @vmap: run the other callbacks under a vmap */
} HuskCustom;

/** Calls @function under whatever transforms are running. @data is used only until this returns. */
HUSK_API bool husk_custom_apply(const HuskCustom *function, void *data, HuskTensors inputs,
                                HuskTensors *outputs);

/* ---- For `setup` ---- */

HUSK_API bool husk_save_for_backward(HuskContext *context, HuskTensors tensors);
HUSK_API bool husk_save_for_forward(HuskContext *context, HuskTensors tensors);

/** Says that forward has written to this input and returned it as output number @output. */
HUSK_API bool husk_mark_dirty(HuskContext *context, int output);
HUSK_API bool husk_mark_non_differentiable(HuskContext *context, int output);

/** With false, absent gradients and tangents arrive as NULL instead of zeros. */
HUSK_API void husk_set_materialize_grads(HuskContext *context, bool materialize);

/** Keeps @state for backward and jvp. @release, which may be NULL, is called with it at the end. */
HUSK_API void husk_context_set_state(HuskContext *context, void *state, void (*release)(void *));

/* ---- For `backward` and `jvp` ---- */

HUSK_API void *husk_context_state(const HuskContext *context);
HUSK_API HuskTensors husk_saved_tensors(const HuskContext *context);

/** This one serves in `setup` too. */
HUSK_API bool husk_needs_input_grad(const HuskContext *context, int input);
