/* The caller's score_mod and mask_mod: captured into programs, or else run on whole matrices. */
#pragma once

#include "engine/attention/attention.h"
#include "engine/attention/compile.h"

typedef struct {
    const HuskFunction *function; /* may be NULL */
    bool is_mask;

    /* Set by the capture. */
    HuskProgram *program; /* owned; NULL if there is no function, or an obstacle */
    HuskTensors tables;   /* in the innermost scope */
} HuskMod;

/* Captures @mod for scores of @dtype, in the name of @owner. Returns false only with an error. */
bool husk_mod_capture(HuskMod *mod, HuskDType dtype, const char *owner, HuskObstacle *obstacle);

/* What @mod gives for each cell of @sizes, which are four. A mask_mod takes no @scores. It runs
 * the function if there is one, else the graph of the program, under four vmaps. */
HuskTensor *husk_mod_apply(const HuskMod *mod, HuskTensor *scores, HuskInts sizes);

static inline bool husk_mod_is_given(const HuskMod *mod)
{
    return mod->function || mod->program;
}
