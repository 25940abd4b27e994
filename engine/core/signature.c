#include "engine/core/signature.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const type_names[] = {
    [HUSK_TYPE_TENSOR] = "Tensor",  [HUSK_TYPE_OPERAND] = "Operand",
    [HUSK_TYPE_SCALAR] = "Scalar",  [HUSK_TYPE_TENSORS] = "Tensor[]",
    [HUSK_TYPE_INT] = "int",        [HUSK_TYPE_DIM] = "Dim",
    [HUSK_TYPE_NEW_DIM] = "NewDim", [HUSK_TYPE_INTS] = "int[]",
    [HUSK_TYPE_DIMS] = "Dim[]",     [HUSK_TYPE_FLOAT] = "float",
    [HUSK_TYPE_BOOL] = "bool",      [HUSK_TYPE_DTYPE] = "dtype",
    [HUSK_TYPE_TEXT] = "str",
};

static bool skip(const char **text, const char *expected)
{
    size_t length = strlen(expected);

    if (strncmp(*text, expected, length) != 0)
        return false;
    *text += length;
    return true;
}

static bool take_word(const char **text, const char *stops, char word[HUSK_NAME_BYTES])
{
    size_t length = strcspn(*text, stops);

    snprintf(word, HUSK_NAME_BYTES, "%.*s", (int)length, *text);
    *text += length;
    return length > 0 && length < HUSK_NAME_BYTES;
}

static bool parse_type(const char **text, HuskParameter *parameter)
{
    char word[HUSK_NAME_BYTES];

    if (!take_word(text, "? ", word))
        return false;
    parameter->optional = skip(text, "?");
    for (parameter->type = 0; parameter->type <= HUSK_TYPE_TEXT; parameter->type++) {
        if (strcmp(word, type_names[parameter->type]) == 0)
            return skip(text, " ");
    }
    return false;
}

static bool parse_parameter(const char **text, HuskParameter *parameter)
{
    if (!parse_type(text, parameter) || !take_word(text, "=,)", parameter->name))
        return false;
    if (skip(text, "='"))
        return take_word(text, "'", parameter->default_text) && skip(text, "'");
    return !skip(text, "=") || take_word(text, ",)", parameter->default_text);
}

bool husk_signature_parse(const char *text, HuskSignature *signature)
{
    bool positional = true;
    int n_inputs = 0;

    *signature = (HuskSignature){0};
    if (!skip(&text, "("))
        return false;
    while (!skip(&text, ") -> ")) {
        HuskParameter *parameter = &signature->parameters[signature->count];

        if (skip(&text, "*, "))
            positional = false;
        if (signature->count++ == HUSK_MAX_PARAMETERS || !parse_parameter(&text, parameter))
            return false;
        parameter->index = husk_is_input(parameter) ? n_inputs++ : signature->n_args++;
        signature->n_positional += positional;
        signature->has_dims |= parameter->type == HUSK_TYPE_DIM ||
                               parameter->type == HUSK_TYPE_NEW_DIM ||
                               parameter->type == HUSK_TYPE_DIMS;
        signature->has_scalars |= parameter->type == HUSK_TYPE_SCALAR;
        skip(&text, ", ");
    }
    signature->returns = text;
    signature->returns_many = strcmp(text, "Tensor") != 0;
    return true;
}

double husk_parse_real(const char *text)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    double value = strtod_l(text, NULL, plain);

    freelocale(plain);
    return value;
}
