/*
 * An op's signature, such as "(Tensor self, Dim[]? dim=None, bool keepdim=False) -> Tensor".
 * The dispatcher, the language fronts, the recorder and the tests all work from it.
 *
 * `?` allows None, and `*` starts the keyword-only parameters. The result is a Tensor, a tuple
 * `Tensor[]`, or a named tuple such as `(values, indices)`.
 */
#pragma once

#include <husk/types.h>

typedef enum {
    /* These go in HuskCall.in. */
    HUSK_TYPE_TENSOR,  /* Tensor */
    HUSK_TYPE_OPERAND, /* Operand: a tensor or a number */
    HUSK_TYPE_SCALAR,  /* Scalar: a number */
    HUSK_TYPE_TENSORS, /* Tensor[]; at most one, and the last of these */
    /* These go in HuskCall.args. */
    HUSK_TYPE_INT,     /* int */
    HUSK_TYPE_DIM,     /* Dim: an axis of the first input; rules see it non-negative */
    HUSK_TYPE_NEW_DIM, /* NewDim: likewise, but for an axis that is being added */
    HUSK_TYPE_INTS,    /* int[] */
    HUSK_TYPE_DIMS,    /* Dim[]: distinct axes. With `?`, None and [] become all of them */
    HUSK_TYPE_FLOAT,   /* float */
    HUSK_TYPE_BOOL,    /* bool */
    HUSK_TYPE_DTYPE,   /* dtype */
    HUSK_TYPE_TEXT,    /* str */
} HuskType;

typedef struct {
    union {
        int64_t integer;
        HuskInts ints;
        double real;
        bool flag;
        HuskDType dtype;
        const char *text;
    };
    bool absent; /* None */
} HuskArg;

enum {
    HUSK_MAX_PARAMETERS = 10,
    HUSK_NAME_BYTES = 24
};

typedef struct {
    char name[HUSK_NAME_BYTES];
    char default_text[HUSK_NAME_BYTES]; /* empty if it must be given; a str without its quotes */
    HuskType type;
    bool optional;
    int index; /* in HuskCall.in or HuskCall.args */
} HuskParameter;

typedef struct {
    HuskParameter parameters[HUSK_MAX_PARAMETERS];
    int count;
    int n_positional;
    int n_args;
    bool has_dims;
    bool has_scalars;
    bool returns_many;
    const char *returns; /* the text after the arrow */
} HuskSignature;

static inline bool husk_is_input(const HuskParameter *parameter)
{
    return parameter->type <= HUSK_TYPE_TENSORS;
}

/* Returns false if @text is malformed. */
bool husk_signature_parse(const char *text, HuskSignature *signature);

/* The value of a default such as "1e-5", whatever the process's locale is. */
double husk_parse_real(const char *text);
