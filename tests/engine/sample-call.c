#include <stdlib.h>
#include <string.h>

#include "engine/core/scope.h"
#include "tests/engine/fixture.h"
#include "tests/engine/samples.h"

/* From "[2,3]", or from "2". */
static HuskInts parse_ints(const char *word)
{
    int64_t *items = HUSK_SCRATCH(int64_t, strlen(word));
    char *next = strchr(word, '[');
    int count = 0;

    if (!next)
        items[count++] = strtoll(word, NULL, 10);
    while (next && *next != ']' && next[1] != ']')
        items[count++] = strtoll(next + 1, &next, 10);
    return (HuskInts){items, count};
}

static HuskTensor *uniform(HuskInts shape, double low, double high)
{
    return husk_add(husk_mul(husk_rand(shape, HUSK_FLOAT64), husk_number(high - low)),
                    husk_number(low));
}

HuskTensor *sample_like(const HuskTensor *tensor)
{
    return uniform(husk_sizes_of(tensor), -2, 2);
}

/* Keeps a matrix well conditioned, and its singular values apart. */
static HuskTensor *heavy_diagonal(HuskInts shape)
{
    int64_t rows = shape.items[shape.count - 2], columns = shape.items[shape.count - 1];
    HuskTensor *weights = husk_linspace(6, 6.0 * (double)columns, columns, HUSK_FLOAT64);

    return husk_mul(husk_eye(rows, columns, HUSK_FLOAT64), weights);
}

static HuskTensor *draw(const char *word)
{
    HuskInts shape = parse_ints(word);
    HuskTensor *signed_values = uniform(shape, -2, 2);

    switch (word[0]) {
    case 'f':
        return uniform(shape, 0.1, 0.9);
    case 'g':
        return uniform(shape, 1.1, 3);
    case 'd':
        return husk_add(signed_values, heavy_diagonal(shape));
    case 'z':
        return husk_relu(signed_values);
    case 'i':
        return husk_randint(0, strtoll(word + 1, NULL, 10), shape, HUSK_INT64);
    case 'p':
        return husk_permutations(shape);
    case 'b':
        return husk_gt(signed_values, husk_integer(0));
    default:
        return signed_values;
    }
}

static bool is_tensor(const char *word)
{
    return word && word[0] != '[' && strchr(word, '[');
}

static HuskTensor *parse_input(const char *word)
{
    if (is_tensor(word))
        return draw(word);
    if (strcmp(word, "None") == 0)
        return husk_none();
    if (strcmp(word, "True") == 0)
        return husk_boolean(true);
    return strchr(word, '.') ? husk_number(strtod(word, NULL))
                             : husk_integer(strtoll(word, NULL, 10));
}

static HuskArg parse_arg(HuskType type, const char *word)
{
    if (strcmp(word, "None") == 0)
        return (HuskArg){.absent = true};
    switch (type) {
    case HUSK_TYPE_INTS:
    case HUSK_TYPE_DIMS:
        return (HuskArg){.ints = parse_ints(word)};
    case HUSK_TYPE_FLOAT:
        return (HuskArg){.real = strtod(word, NULL)};
    case HUSK_TYPE_BOOL:
        return (HuskArg){.flag = strcmp(word, "True") == 0};
    case HUSK_TYPE_DTYPE:
        return (HuskArg){.dtype = HUSK_FLOAT64};
    case HUSK_TYPE_TEXT:
        return (HuskArg){.text = word};
    default:
        return (HuskArg){.integer = strtoll(word, NULL, 10)};
    }
}

HuskCall sample_call(const HuskEntry *entry, const Sample *sample)
{
    HuskTensor **in = HUSK_SCRATCH(HuskTensor *, MAX_SAMPLE_INPUTS);
    HuskArg *args = HUSK_SCRATCH(HuskArg, HUSK_MAX_PARAMETERS);
    HuskCall call = {.op = entry->op, .signature = &entry->signature, .in = in, .args = args};
    char *rest = memcpy(husk_scratch(SAMPLE_BYTES), sample->text, SAMPLE_BYTES);
    const char *next = strtok_r(rest, " ", &rest);

    for (int i = 0; i < entry->signature.count; i++) {
        const HuskParameter *parameter = &entry->signature.parameters[i];

        do {
            const char *word = next ? next : parameter->default_text;

            if (husk_is_input(parameter))
                in[call.n_in++] = parse_input(word);
            else
                args[parameter->index] = parse_arg(parameter->type, word);
            next = strtok_r(NULL, " ", &rest);
        } while (parameter->type == HUSK_TYPE_TENSORS &&
                 (is_tensor(next) || (next && strcmp(next, "None") == 0)));
    }
    return call;
}
