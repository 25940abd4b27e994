#include "recorder/write/json.h"

#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void put(HuskBytes *json, const char *text)
{
    husk_bytes_append(json, text, strlen(text));
}

static void put_integer(HuskBytes *json, int64_t integer)
{
    char digits[24];

    (void)snprintf(digits, sizeof digits, "%" PRId64, integer);
    put(json, digits);
}

static void put_integers(HuskBytes *json, const int64_t *items, int count)
{
    put(json, "[");
    for (int i = 0; i < count; i++) {
        put(json, i ? "," : "");
        put_integer(json, items[i]);
    }
    put(json, "]");
}

/* Uses no more digits than it takes to read back the same number, so 0.1 stays 0.1. */
static void put_finite(HuskBytes *json, double real)
{
    /* The program may have chosen a locale with a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char digits[32];

    if (!plain) {
        json->failed = true;
        return;
    }
    locale_t before = uselocale(plain);
    for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, real);
        if (strtod(digits, NULL) == real)
            break;
    }
    uselocale(before);
    freelocale(plain);

    put(json, digits);
    if (!strpbrk(digits, ".e"))
        put(json, ".0");
}

static void put_real(HuskBytes *json, double real)
{
    if (isnan(real))
        put(json, "\"nan\"");
    else if (isinf(real))
        put(json, real > 0 ? "\"inf\"" : "\"-inf\"");
    else
        put_finite(json, real);
}

static void put_string(HuskBytes *json, const char *text)
{
    put(json, "\"");
    for (; *text; text++) {
        char spelled[8] = {*text};

        if (*text == '"' || *text == '\\')
            (void)snprintf(spelled, sizeof spelled, "\\%c", *text);
        else if ((unsigned char)*text < ' ')
            (void)snprintf(spelled, sizeof spelled, "\\u%04x", (unsigned char)*text);
        put(json, spelled);
    }
    put(json, "\"");
}

static void put_value(HuskBytes *json, const HuskWriteArgument *argument)
{
    if (argument->type == HUSK_WRITE_BOOL)
        put(json, argument->integer ? "true" : "false");
    else if (argument->type == HUSK_WRITE_INTEGER)
        put_integer(json, argument->integer);
    else if (argument->type == HUSK_WRITE_REAL)
        put_real(json, argument->real);
    else if (argument->type == HUSK_WRITE_TEXT && argument->text)
        put_string(json, argument->text);
    else if (argument->type == HUSK_WRITE_INTEGERS)
        put_integers(json, argument->integers.items, argument->integers.count);
    else
        put(json, "null");
}

static HuskCell finish(HuskBatch *batch, HuskBytes *json)
{
    husk_bytes_append(json, "", 1);
    HuskCell cell = husk_batch_text(batch, json->failed ? NULL : json->data);

    batch->out_of_memory |= json->failed;
    husk_bytes_free(json);
    return cell;
}

HuskCell husk_json_integers(HuskBatch *batch, const int64_t *items, int count)
{
    HuskBytes json = {0};

    put_integers(&json, items, count);
    return finish(batch, &json);
}

HuskCell husk_json_arguments(HuskBatch *batch, const HuskWriteArgument *arguments, int count)
{
    HuskBytes json = {0};

    put(&json, "{");
    for (int i = 0; i < count; i++) {
        put(&json, i ? "," : "");
        put_string(&json, arguments[i].name);
        put(&json, ":");
        put_value(&json, &arguments[i]);
    }
    put(&json, "}");
    return finish(batch, &json);
}
