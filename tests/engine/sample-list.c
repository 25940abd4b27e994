#include <stdio.h>
#include <string.h>

#include "tests/engine/samples.h"

static const char *usual_word(const HuskParameter *parameter)
{
    static const char *const words[] = {
        [HUSK_TYPE_TENSOR] = "f[2,3]", [HUSK_TYPE_OPERAND] = "f[2,3]",
        [HUSK_TYPE_SCALAR] = "2",      [HUSK_TYPE_TENSORS] = "f[2,3] f[2,3]",
        [HUSK_TYPE_INT] = "1",         [HUSK_TYPE_DIM] = "1",
        [HUSK_TYPE_NEW_DIM] = "1",     [HUSK_TYPE_INTS] = "[2,3]",
        [HUSK_TYPE_DIMS] = "[1]",      [HUSK_TYPE_FLOAT] = "1.5",
        [HUSK_TYPE_BOOL] = "True",     [HUSK_TYPE_DTYPE] = "float64",
    };
    bool keeps_default = parameter->default_text[0] && parameter->type != HUSK_TYPE_DIMS &&
                         parameter->type != HUSK_TYPE_DTYPE;

    return keeps_default ? parameter->default_text : words[parameter->type];
}

/* The usual words, but for @first in place of a leading tensor and @dim in place of dimensions. */
static Sample derive(const HuskSignature *signature, const char *first, bool only_axis)
{
    Sample sample = {.may_be_refused = first != NULL};
    int length = 0;

    for (int i = 0; i < signature->count; i++) {
        const HuskParameter *parameter = &signature->parameters[i];
        const char *word = usual_word(parameter);

        if (i == 0 && first && parameter->type <= HUSK_TYPE_OPERAND)
            word = first;
        else if (only_axis &&
                 (parameter->type == HUSK_TYPE_DIM || parameter->type == HUSK_TYPE_DIMS))
            word = parameter->type == HUSK_TYPE_DIM ? "0" : "[0]";
        length += snprintf(sample.text + length, SAMPLE_BYTES - (size_t)length, "%s ", word);
    }
    return sample;
}

static const ListedSamples *find_listed(const HuskOp *op)
{
    const ListedSamples *lists[] = {tensor_samples, linalg_samples, nn_samples, writes_samples};

    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        for (const ListedSamples *listed = lists[i]; listed->op; listed++) {
            if (listed->op == op)
                return listed;
        }
    }
    return NULL;
}

int samples_of(const HuskEntry *entry, Sample samples[MAX_SAMPLES])
{
    const ListedSamples *listed = find_listed(entry->op);
    int count = 0;

    for (; listed && count < MAX_SAMPLES && listed->samples[count]; count++) {
        samples[count] = (Sample){0};
        snprintf(samples[count].text, SAMPLE_BYTES, "%s", listed->samples[count]);
    }
    if (count > 0)
        return count;
    samples[count++] = derive(&entry->signature, NULL, false);
    samples[count++] = derive(&entry->signature, "f[]", true);
    samples[count++] = derive(&entry->signature, "f[3]", true);
    samples[count++] = derive(&entry->signature, "f[0,3]", false);
    return count;
}
