#include "engine/core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "engine/core/describe.h"
#include "engine/core/observer.h"
#include "engine/core/thread.h"

enum {
    MESSAGE_BYTES = 1024
};

/* Not allocated, so that running out of memory can be reported too. */
static _Thread_local char message[MESSAGE_BYTES];
static _Thread_local HuskErrorKind pending;
static _Thread_local const char *own_class;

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
    own_class = error->passing ? NULL : error->class_name;
    if (error->message != message)
        snprintf(message, sizeof message, "%s", error->message);
    if (!named.class_name)
        named.class_name = class_names[error->kind];
    if (husk_observed())
        husk_observe_error(&named);
}

/* Messages print sizes as integers, and any of them may be a handle. */
static void spell_handles(char text[MESSAGE_BYTES])
{
    for (char *minus = text; (minus = strchr(minus, '-')); minus++) {
        char *rest;
        HuskSize size = strtoll(minus, &rest, 10);
        char spelled[MESSAGE_BYTES];

        if (!husk_is_symbolic(size))
            continue;
        snprintf(spelled, sizeof spelled, "%s%.700s", husk_show_size(size).text, rest);
        snprintf(minus, (size_t)(text + MESSAGE_BYTES - minus), "%s", spelled);
    }
}

__attribute__((format(printf, 2, 0))) static void set_formatted(HuskError error, const char *format,
                                                                va_list arguments)
{
    char text[MESSAGE_BYTES];

    vsnprintf(text, sizeof text, format, arguments);
    if (husk_uses_wrappers())
        spell_handles(text);
    error.message = text;
    husk_error_set(&error);
}

void husk_error_format(HuskErrorKind kind, const char *cause, HuskTensor *culprit,
                       const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    set_formatted((HuskError){.kind = kind, .cause = cause, .culprit = culprit}, format, arguments);
    va_end(arguments);
}

void husk_error_format_as(const char *class_name, const char *cause, HuskTensor *culprit,
                          const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    set_formatted((HuskError){HUSK_ERROR_RUNTIME, class_name, cause, .culprit = culprit}, format,
                  arguments);
    va_end(arguments);
}

const char *husk_error_class(void)
{
    return own_class;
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
