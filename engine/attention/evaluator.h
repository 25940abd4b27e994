/*
 * Runs a program on a strip of cells at a time, a step after a step, each as one vector loop.
 *
 * A step is computed only as often as it changes: once for a head, once for each query, once for
 * each key, for each diagonal or for each cell. A bad index or an integer division by zero raises
 * an engine error, after which the values are arbitrary but no memory is misread.
 */
#pragma once

#include "engine/attention/program.h"

/* A strip is laid out key by key, and always has room for all its queries. */
enum {
    HUSK_STRIP_QUERIES = 32,
    HUSK_STRIP_KEYS = 32,
    HUSK_STRIP_CELLS = HUSK_STRIP_QUERIES * HUSK_STRIP_KEYS,
};

typedef struct HuskEvaluator HuskEvaluator;

/* @program must outlive it. NULL if memory ran out. */
HuskEvaluator *husk_evaluator_new(const HuskProgram *program);

/* A faster one, for keys that are consecutive and queries that are, but for repeats of the last.
 * The cells of those repeats get arbitrary values. */
HuskEvaluator *husk_evaluator_new_for_runs(const HuskProgram *program);

void husk_evaluator_free(HuskEvaluator *evaluator);

/* These three are called in turn, each any number of times. @tables must stay valid meanwhile. */
void husk_evaluate_head(HuskEvaluator *evaluator, const HuskTable *tables, int64_t batch,
                        int64_t head);
void husk_evaluate_queries(HuskEvaluator *evaluator, const int64_t queries[HUSK_STRIP_QUERIES]);

/* Returns the strip of results, which lasts until the next call. A mask_mod needs no @scores. */
const void *husk_evaluate_keys(HuskEvaluator *evaluator, const int64_t *keys, int n_keys,
                               const void *scores);

/* The element, in its own dtype, that @step has given for one cell of the last strip. */
const void *husk_evaluated(const HuskEvaluator *evaluator, int step, int key, int query);

/**
 * Goes on with a joint program, on the last strip. Returns the gradients of its scores.
 *
 * Adds to each of @table_gradients that is not NULL, in the table's row-major order, what the cells
 * that are @visible give. @visible may be NULL for all.
 */
const void *husk_evaluate_gradients(HuskEvaluator *evaluator, const void *seeds,
                                    const bool *visible, double *const *table_gradients);
