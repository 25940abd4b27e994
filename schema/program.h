/* A score_mod or a mask_mod as a trace has it: rows of `program` and `program_step`. */
#pragma once

#include "schema/schema.h"

#define HUSK_TRACE_MAX_STEPS 1024
#define HUSK_TRACE_MAX_STEP_OPERANDS 8
#define HUSK_TRACE_MAX_TABLES 64

/* The first steps of every program: its score, batch, head, query and key. */
#define HUSK_TRACE_PROGRAM_ARGUMENTS 5

typedef enum {
    HUSK_STORED_ARGUMENT,
    HUSK_STORED_NUMBER,
    HUSK_STORED_LOAD,
    HUSK_STORED_CAST,
    HUSK_STORED_DETACH,
    HUSK_STORED_APPLY,
    HUSK_STORED_OTHER, /* a kind that this version does not know */
} HuskStoredKind;

const char *husk_stored_kind_name(HuskStoredKind kind);
HuskStoredKind husk_stored_kind_from_name(const char *name);

const char *husk_stored_argument_name(int position);

typedef struct {
    HuskStoredKind kind;
    const char *op; /* that is applied; else NULL */
    const HuskElementType *type;
    int64_t integer; /* a number that is no float, or the table of a load */
    double real;
    int n_operands;
    int64_t operands[HUSK_TRACE_MAX_STEP_OPERANDS];
    HuskId frame;
} HuskStoredStep;

typedef struct {
    int n_tables;
    int result;
    int n_steps; /* 0 if there is no such function */
    HuskStoredStep *steps;
} HuskStoredProgram;

/* As husk_element_type_find(), but only among the dtypes that fused attention computes in. */
const HuskElementType *husk_stored_type_find(const char *name);
