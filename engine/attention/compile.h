/* From a captured graph of 0-d tensors to a program. */
#pragma once

#include "engine/attention/program.h"
#include "engine/graph/graph.h"

/* Why a function has no program, and must be run on whole matrices. */
typedef struct {
    char text[160];
} HuskObstacle;

/**
 * The program of @graph, a score_mod for scores of @dtype, or with @is_mask a mask_mod. The inputs
 * after its arguments are its tables.
 *
 * Returns: NULL with an error, or else with the reason in @obstacle.
 */
HuskProgram *husk_compile(HuskGraph *graph, HuskDType dtype, bool is_mask, HuskObstacle *obstacle);

/* Adds the nodes of @graph to @program, with the steps @inputs for its inputs, and sets @outputs to
 * steps. What the program computes already is not added again. Fails as husk_compile() does. */
bool husk_compile_onto(HuskProgram *program, const HuskGraph *graph, const int *inputs,
                       int *outputs, HuskObstacle *obstacle);

/* ---- joint.c ---- */

/* @score_mod, followed by the gradients of its score and of what it loads from the @wanted tables.
 * Fails as husk_compile() does. */
HuskProgram *husk_derive_joint(const HuskProgram *score_mod, uint64_t wanted,
                               HuskObstacle *obstacle);
