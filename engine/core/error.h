#pragma once

#include <husk/error.h>

/* Kinds of mistake, as a trace names them. */
#define HUSK_AUTOGRAD_INSIDE "autograd-inside-transform"
#define HUSK_BAD_DIMS "bad-dims"
#define HUSK_BAD_INDEX "bad-index"
#define HUSK_BAD_OUTPUT "bad-output"
#define HUSK_BRANCH_ALIAS "branch-alias"
#define HUSK_BRANCH_MISMATCH "branch-mismatch"
#define HUSK_BRANCH_MUTATION "branch-mutation"
#define HUSK_CAPTURED_MUTATION "captured-mutation"
#define HUSK_DATA_DEPENDENT "data-dependent"
#define HUSK_DTYPE_MISMATCH "dtype-mismatch"
#define HUSK_ESCAPED_TENSOR "escaped-tensor"
#define HUSK_GUARD_FAILED "guard-failed"
#define HUSK_INPLACE_UNBATCHED "inplace-unbatched"
#define HUSK_MISSING_RULE "missing-rule"
#define HUSK_RANDOMNESS "randomness"
#define HUSK_SAVED_MODIFIED "saved-tensor-modified"
#define HUSK_SHAPE_MISMATCH "shape-mismatch"
#define HUSK_STORAGE_ACCESS "storage-access"

typedef struct {
    HuskErrorKind kind;
    const char *class_name; /* of the exception; NULL for the one that @kind stands for */
    const char *cause;      /* one of the above, or NULL */
    const char *message;
    HuskTensor *culprit;     /* may be NULL */
    struct HuskPlace *place; /* where it was raised; NULL for here */
    bool passing;            /* an exception on its way up, which may have been reported already */
} HuskError;

/* Makes @error the pending one and shows it to the observers, unless one is pending already. */
void husk_error_set(const HuskError *error);

void husk_error_format(HuskErrorKind kind, const char *cause, HuskTensor *culprit,
                       const char *format, ...) __attribute__((format(printf, 4, 5)));

/* The same for a RuntimeError of a class of its own, whose name must last. */
void husk_error_format_as(const char *class_name, const char *cause, HuskTensor *culprit,
                          const char *format, ...) __attribute__((format(printf, 4, 5)));

/* That name, for the latest error; NULL if it has only a kind. */
const char *husk_error_class(void);

static inline void *husk_nothing(void)
{
    return NULL;
}

/* These raise an error and give NULL, which also serves as false. */
#define husk_fail_on(culprit, kind, cause, ...) \
    (husk_error_format(kind, cause, culprit, __VA_ARGS__), husk_nothing())
#define husk_fail(kind, cause, ...) husk_fail_on(NULL, kind, cause, __VA_ARGS__)
#define husk_fail_shape(...) husk_fail(HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH, __VA_ARGS__)
#define husk_fail_dtype(...) husk_fail(HUSK_ERROR_RUNTIME, HUSK_DTYPE_MISMATCH, __VA_ARGS__)

/* Hands @text to the handler that husk_set_warning_handler() named, which may raise an error. */
void husk_warn(const char *text);
