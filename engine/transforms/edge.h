/* What every transform does at its edges: push, wrap, call the function, unwrap, pop. */
#pragma once

#include <husk/scope.h>

#include "engine/core/level.h"

typedef struct HuskRun {
    HuskLevel *level;
    const HuskFunction *function;
    HuskEvent event;
    HuskPosture outside;
} HuskRun;

/* Returns @options, or the defaults for NULL. */
const HuskOptions *husk_options(const HuskOptions *options);

static inline bool husk_is_constant(const HuskOptions *options, int input)
{
    return options->constant && options->constant[input];
}

/* Returns @f with an origin: its own, or else @fallback. */
HuskFunction husk_function_from(const HuskFunction *f, HuskOrigin *fallback);

/* Announces @level, which has just been pushed and is taken over. @f must have an origin. */
void husk_run_begin(HuskRun *run, HuskLevel *level, const HuskFunction *f, HuskTensors inputs);

/* Pops the level if that has not been done. Returns whether the run succeeded. */
bool husk_run_end(HuskRun *run, HuskTensors outputs);

/* Wraps input number @position. @tangent is NULL, except under jvp. */
HuskTensor *husk_run_wrap(HuskRun *run, int position, HuskTensor *input, int batch_dim,
                          HuskTensor *tangent);

/* For a function's body: makes @output, which may be NULL after a failure, its only result. */
bool husk_return_one(HuskReturn *result, HuskTensor *output);

/* Each calls the function. The tensors in @returned have no dead wrappers. */
bool husk_call_function(const HuskFunction *f, HuskTensors inputs, HuskReturn *returned,
                        const char *who);
bool husk_run_body(HuskRun *run, HuskTensors inputs, HuskReturn *returned);

/* Takes this level's wrapper, if it has one, off output number @position. */
HuskTensor *husk_run_unwrap(HuskRun *run, int position, HuskTensor *output);

/* The same for a list, which starts at output number @first. */
HuskTensors husk_run_unwrap_all(HuskRun *run, int first, HuskTensors outputs);

/* Closes @scope, and hands what is in @result to the scope around it. */
bool husk_result_keep(HuskScope *scope, HuskResult *result);

/* Puts the wrapper of @level on or takes it off, and tells observers. @label may be NULL. */
HuskTensor *husk_level_wrap(HuskLevel *level, const HuskLabel *label, HuskTensor *tensor,
                            int batch_dim, HuskTensor *tangent);
HuskTensor *husk_level_unwrap(HuskLevel *level, const HuskLabel *label, HuskTensor *wrapper);

/* Pushes a level like @settings, for husk_pop_level() to pop. Returns its number, or 0. */
int husk_push_level(const HuskLevel *settings, const char *api, const char *function);

/* These two go around every callback. The second pops the levels that the callback has left pushed,
 * and returns whether all is well. */
HuskPosture husk_enter_user_code(void);
bool husk_leave_user_code(const HuskPosture *outside, bool succeeded, const char *who);
