/* A score_mod or a mask_mod as straight-line code on single numbers. */
#pragma once

#include "engine/core/observer.h"

enum {
    HUSK_MAX_STEPS = 1024,
    HUSK_MAX_TABLE_DIMS = 8,
};

typedef enum {
    HUSK_ARGUMENT_SCORE,
    HUSK_ARGUMENT_BATCH,
    HUSK_ARGUMENT_HEAD,
    HUSK_ARGUMENT_QUERY,
    HUSK_ARGUMENT_KEY,
    HUSK_ARGUMENT_SEED, /* of a joint program: the gradient of the result */
} HuskArgument;

typedef enum {
    HUSK_DO_ARGUMENT,
    HUSK_DO_NUMBER,
    HUSK_DO_LOAD,   /* an element of a table, with an int64 operand for each of its axes */
    HUSK_DO_CAST,   /* its one operand, in another dtype */
    HUSK_DO_DETACH, /* its one operand, with no derivative */
    HUSK_DO_APPLY,  /* a pointwise op; the operands, but for its conditions, have one dtype */
} HuskDeed;

typedef struct {
    HuskDeed deed;
    HuskDType dtype;
    int which;        /* the argument, or the table */
    int64_t integer;  /* a number that is no float */
    double real;      /* one that is */
    const HuskOp *op; /* that is applied */
    int n_operands;
    int operands[HUSK_MAX_TABLE_DIMS]; /* earlier steps */
    int gradient;     /* in a joint program, the step that gives this one's; or 0 */
    HuskPlace *place; /* may be NULL */
} HuskProgramStep;

/* The first steps are the arguments from the score to the key, also where they are not used. */
typedef struct {
    HuskRefs refs;
    struct HuskGraph *graph; /* that it was made from; NULL if it was read from a trace */
    int n_tables;            /* the tensors that the function closes over */
    int result;              /* a step: bool, or of the score's dtype */
    int n_steps;
    int capacity;
    HuskProgramStep *steps;
    HuskNote *notes;
} HuskProgram;

/* One tensor that a program reads, in one lane. */
typedef struct {
    const char *data; /* its first element */
    HuskDType dtype;
    int ndim;
    const int64_t *sizes;
    const int64_t *strides; /* in elements */
} HuskTable;

/* A program with only its arguments, for scores of @dtype. NULL if memory ran out. */
HuskProgram *husk_program_new(HuskDType dtype, int n_tables);
HuskProgram *husk_program_copy(const HuskProgram *program);
HuskProgram *husk_program_ref(HuskProgram *program);
void husk_program_unref(HuskProgram *program);

/* Appends @step unchecked. Returns its number; -1 past HUSK_MAX_STEPS or if memory ran out. */
int husk_program_append(HuskProgram *program, const HuskProgramStep *step);

/* The pointwise op that a step may apply under @name, or NULL. */
const HuskOp *husk_program_op(const char *name);

/* For a program from a trace: raises unless it can be evaluated on its @tables. */
bool husk_program_check(const HuskProgram *program, const HuskTable *tables);
