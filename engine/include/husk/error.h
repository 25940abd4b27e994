/*
 * Each thread has at most one pending error. While it is pending, every op and transform does
 * nothing and fails, so that the first cause is the one reported.
 */
#pragma once

#include <husk/types.h>

/* Each kind is the exception class that PyTorch raises for the same mistake. */
typedef enum {
    HUSK_OK,
    HUSK_ERROR_RUNTIME,
    HUSK_ERROR_VALUE,
    HUSK_ERROR_INDEX,
    HUSK_ERROR_TYPE,
    HUSK_ERROR_NOT_IMPLEMENTED,
    HUSK_ERROR_MEMORY,
    HUSK_ERROR_OS,
    HUSK_ERROR_LINALG, /* a matrix is singular or not positive-definite */
} HuskErrorKind;

/** Returns: the kind of the pending error, or HUSK_OK if there is none. */
HUSK_API HuskErrorKind husk_error_pending(void);

/**
 * Clears the pending error, so that the engine works again.
 *
 * Returns: its kind, or HUSK_OK if there was none.
 */
HUSK_API HuskErrorKind husk_error_take(void);

/**
 * Returns: the text of this thread's latest error, taken or not, or "" if there has been none.
 * It is valid until the next error.
 */
HUSK_API const char *husk_error_message(void);

/**
 * Fails with @message, unless an error is already pending. A function that is being transformed
 * calls this before it gives up.
 */
HUSK_API void husk_error_raise(HuskErrorKind kind, const char *message);

/** Sends the process's warnings to @handler. With NULL, as at first, they go to stderr. */
HUSK_API void husk_set_warning_handler(void (*handler)(const char *message));
