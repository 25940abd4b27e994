#include "engine/core/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "engine/core/observer.h"
#include "engine/core/thread.h"

enum {
    MESSAGE_BYTES = 1024
};

/* Not allocated, so that running out of memory can be reported too. */
static _Thread_local char message[MESSAGE_BYTES];
static _Thread_local HuskErrorKind pending;

static const char *const class_names[] = {
    [HUSK_OK] = "RuntimeError",          [HUSK_ERROR_RUNTIME] = "RuntimeError",
    [HUSK_ERROR_VALUE] = "ValueError",   [HUSK_ERROR_INDEX] = "IndexError",
    [HUSK_ERROR_TYPE] = "TypeError",     [HUSK_ERROR_NOT_IMPLEMENTED] = "NotImplementedError",
    [HUSK_ERROR_MEMORY] = "MemoryError", [HUSK_ERROR_OS] = "OSError",
    [HUSK_ERROR_LINALG] = "LinAlgError",
};

void husk_error_set(const HuskError *error)
{
    HuskError named = *error;

    if (husk_thread.failed)
        return;
    husk_thread.failed = true;
    if (husk_thread.muffled)
        return;
    pending = error->kind == HUSK_OK ? HUSK_ERROR_RUNTIME : error->kind;
    if (error->message != message)
        snprintf(message, sizeof message, "%s", error->message);
    if (!named.class_name)
        named.class_name = class_names[error->kind];
    if (husk_observed())
        husk_observe_error(&named);
}

void husk_error_format(HuskErrorKind kind, const char *cause, HuskTensor *culprit,
                       const char *format, ...)
{
    char text[MESSAGE_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    husk_error_set(&(HuskError){.kind = kind, .cause = cause, .message = text, .culprit = culprit});
}

void husk_error_raise(HuskErrorKind kind, const char *text)
{
    husk_error_set(&(HuskError){.kind = kind, .message = text});
}

HuskErrorKind husk_error_pending(void)
{
    return pending;
}

HuskErrorKind husk_error_take(void)
{
    HuskErrorKind kind = pending;

    husk_thread.failed = false;
    pending = HUSK_OK;
    return kind;
}

const char *husk_error_message(void)
{
    return message;
}

static void (*warning_handler)(const char *message);

void husk_set_warning_handler(void (*handler)(const char *message))
{
    warning_handler = handler;
}

void husk_warn(const char *text)
{
    if (warning_handler)
        warning_handler(text);
    else
        fprintf(stderr, "husk: warning: %s\n", text);
}
