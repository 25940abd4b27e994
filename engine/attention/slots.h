/* The inside of an evaluator: when each step is computed, and where its values are. */
#pragma once

#include "engine/attention/evaluator.h"
#include "engine/kernels/pointwise.h"

/* In the order in which they run. */
typedef enum {
    HUSK_FOR_HEAD,
    HUSK_FOR_QUERY,
    HUSK_FOR_KEY,
    HUSK_FOR_DIAGONAL, /* what depends only on how far a key is from a query */
    HUSK_FOR_CELL,
    HUSK_FOR_GRADIENT, /* for each cell too, once the seeds are known */
    HUSK_N_STAGES
} HuskStage;

enum {
    HUSK_STRIP_DIAGONALS = HUSK_STRIP_QUERIES + HUSK_STRIP_KEYS - 1
};

typedef struct {
    HuskStage stage;
    bool is_position; /* the index of the query or the key, plus something fixed */
    bool is_inexact;  /* it comes from the score, so no program can count on its last place */
    bool is_spread;   /* a step of another stage reads it */
    int next;         /* the next step of its stage, or -1 */
    HuskLoop loop;    /* NULL for a plain conversion */
    char *own;        /* as many elements as its stage has */
    char *wide;       /* an element for each cell */
} HuskValueSlot;

struct HuskEvaluator {
    const HuskProgram *program;
    const HuskTable *tables;
    size_t bytes;
    int n_keys;
    int seed;                 /* its step, or 0 */
    int first[HUSK_N_STAGES]; /* step of each, or -1 */
    HuskValueSlot slots[];
};

static inline int husk_count_for(HuskStage stage, int n_keys)
{
    const int counts[] = {1, HUSK_STRIP_QUERIES, n_keys, HUSK_STRIP_QUERIES + n_keys - 1};

    return stage < HUSK_FOR_CELL ? counts[stage] : HUSK_STRIP_QUERIES * n_keys;
}
