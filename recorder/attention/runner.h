/*
 * Runs a stored program on the engine's evaluator. The engine and the reader have many names in
 * common, so this header has none of either.
 */
#pragma once

#include <glib.h>

#include "schema/program.h"

#define HUSK_RUNNER_QUERIES 32
#define HUSK_RUNNER_KEYS 32

/* Some queries and keys of a head. Their cells are indexed [key][query]. */
typedef struct {
    int64_t batch, head;
    int64_t queries[HUSK_RUNNER_QUERIES]; /* the spare ones repeat a query */
    int64_t keys[HUSK_RUNNER_KEYS];
    int n_queries, n_keys;
} HuskStripPlace;

typedef double HuskStripCells[HUSK_RUNNER_KEYS][HUSK_RUNNER_QUERIES];

/* A tensor that a program reads, in one lane. */
typedef struct {
    const void *data;
    const HuskElementType *type;
    int ndim;
    const int64_t *sizes;
    const int64_t *strides;
} HuskRunnerTable;

/* Belongs to one thread at a time. */
typedef struct HuskRunner HuskRunner;

/* What @tables point to must outlive it. NULL if the engine refuses the program. */
HuskRunner *husk_runner_new(const HuskStoredProgram *program, const HuskRunnerTable *tables);
void husk_runner_free(HuskRunner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskRunner, husk_runner_free)

/* Fails if any cell has a bad index or divides an integer by zero. */
bool husk_runner_run(HuskRunner *runner, const HuskStripPlace *place, HuskStripCells scores,
                     HuskStripCells results);

/* What @step gave for the first cell of the last run, in the step's dtype. */
const void *husk_runner_element(const HuskRunner *runner, int step);

/* Why this thread's last call failed. It is valid until the next failure. */
const char *husk_runner_failure(void);
