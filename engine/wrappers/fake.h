/*
 * A fake mode: the interpreter just above the kernel, under which every result has a shape, strides
 * and a dtype but no values. A fake storage remembers its mode.
 */
#pragma once

#include "engine/core/op.h"
#include "engine/core/tensor-map.h"
#include "engine/symbolic/guards.h"

typedef struct HuskFakeMode {
    HuskRefs refs;
    bool allows_real_inputs;
    HuskShapeEnv *env;   /* with one, what is read from a tensor is a symbol; may be NULL */
    HuskTensorMap fakes; /* of each real tensor that has been converted */
} HuskFakeMode;

/* Returns a reference for the caller. */
HuskFakeMode *husk_fake_mode_new(bool allows_real_inputs, HuskShapeEnv *env);
HuskFakeMode *husk_fake_mode_ref(HuskFakeMode *mode);

/* Drops such a reference. The mode's tensors keep it alive, so it first lets go of them. */
void husk_fake_mode_free(HuskFakeMode *mode);

/* Makes @mode, which must last, that of every thread that has entered none. */
void husk_fake_everything(HuskFakeMode *mode);

/* The mode that is in force; NULL if there is none. */
HuskFakeMode *husk_fake_mode(void);

/* NULL for a real tensor, and for one that was only traced by a capture or a branch. */
HuskFakeMode *husk_fake_mode_of(HuskTensor *tensor);

/* The one fake of @real in @mode. Aliases give aliases, and a subclass one around fakes. With
 * @is_symbolic its sizes are symbols of the mode's environment. */
HuskTensor *husk_fake_from(HuskFakeMode *mode, HuskTensor *real, bool is_symbolic);

/* Makes @storage a fake one of the mode in force. */
void husk_fake_claim(HuskStorage *storage);

/* Enters the mode of the first of @tensors that has one, unless a mode is in force. */
void husk_fake_follow(HuskTensors tensors);

/* Raises if @call mixes the mode's tensors with real ones or another mode's. */
bool husk_fake_check_inputs(const HuskCall *call);

/* Where the symbols for what is read from the fake @plain belong; NULL if it may not be read. */
HuskShapeEnv *husk_shape_env_for(HuskTensor *plain);

/* The layout of @like with a new symbol for each size of 2 or more, and for each stride that is no
 * product of sizes. @made, which may be NULL, is told of each symbol. */
typedef void (*HuskSymbolMade)(void *context, HuskSize symbol, int dim, bool is_stride);
HuskTensor *husk_symbolic_layout(HuskShapeEnv *env, const HuskTensor *like, HuskSymbolMade made,
                                 void *context);

static inline void husk_fake_mode_restore(HuskFakeMode *const *mode)
{
    husk_thread.fake_mode = *mode;
}

/* Comes back to the present mode at the end of the block. */
#define HUSK_KEEP_FAKE_MODE                                                                  \
    __attribute__((cleanup(husk_fake_mode_restore), unused)) HuskFakeMode *const kept_mode = \
        husk_thread.fake_mode
