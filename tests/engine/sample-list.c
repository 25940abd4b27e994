#include <stdio.h>
#include <string.h>

#include "tests/engine/samples.h"

#define OP(id) &husk_op_##id

static const struct {
    const HuskOp *op;
    const char *samples[MAX_SAMPLES];
} listed[] = {
    {OP(abs), {"s[2,3]", "i5[3]"}},
    {OP(acosh), {"g[2,3]"}},
    {OP(add), {"s[2,3] s[3]", "s[] s[2,1]", "s[2] 2", "i5[2,1] s[3]", "b[2] b[2]", "s[0,3] s[]"}},
    {OP(all), {"b[2,3] [1]", "z[2,3]", "b[0,2] [0] True"}},
    {OP(amax), {"s[2,3,2] [0,2] True", "s[2,3]", "s[]", "i5[2,3] [0]"}},
    {OP(any), {"b[2,3] [1]", "z[2,3]", "b[0,2] [0] True"}},
    {OP(argmax), {"s[2,3] [0] True", "s[2,3]", "s[]"}},
    {OP(bitwise_and), {"i9[2,3] i9[3]", "b[2] True"}},
    {OP(bitwise_not), {"i9[2,3]", "b[2]"}},
    {OP(bitwise_or), {"i9[2,3] i9[3]", "b[2] b[]"}},
    {OP(bitwise_xor), {"i9[2,3] 5", "b[2] b[2]"}},
    {OP(bmm), {"s[2,3,2] s[2,2,4]"}},
    {OP(broadcast_to), {"s[3] [2,3]"}},
    {OP(cat), {"s[2,1] s[2,3] s[2,0] 1", "s[2] s[1]"}},
    {OP(cat_any), {"s[0] s[2,3] i5[1,3] 0"}},
    {OP(check_index), {"i3[2,2] -3 3"}},
    {OP(chunk), {"s[2,5] 3 1"}},
    {OP(clamp), {"s[2,3] -1 1", "s[2,3] s[3] None", "s[2,3] None s[]"}},
    {OP(cumprod), {"s[2,5] 1", "z[2,6] 1", "s[] 0", "s[0,2] 0"}},
    {OP(diag), {"s[3] 1", "s[2,3] -1"}},
    {OP(diag_embed), {"s[2,3] 1 0 2", "s[2]"}},
    {OP(diagonal), {"s[3,2,4] 1 0 2", "s[3,3] -1", "s[2,2] 5"}},
    {OP(diagonal_scatter), {"s[3,2,4] s[2,3] 1 0 2"}},
    {OP(div_rounding), {"s[2,3] g[3] floor", "s[2,3] g[3] trunc", "s[2] g[] None"}},
    {OP(dot), {"s[3] s[3]", "s[0] s[0]"}},
    {OP(expand), {"s[3,1] [2,-1,2]", "s[] [2]", "s[1] [0]"}},
    {OP(expand_as), {"s[3] s[2,3]"}},
    {OP(gather), {"s[2,3] 1 i3[2,4]", "s[3,3] 0 i3[1,2]", "s[3] 0 i3[]", "s[] 0 i1[]"}},
    {OP(index),
     {"s[3,2] i3[4]", "s[3,2,3] i3[2,1] None i3[2]", "s[2,3,3] None i3[2] i3[]", "s[3,2] b[3]"}},
    {OP(index_add), {"s[2,3] 1 i3[4] s[2,4] 2"}},
    {OP(index_copy), {"s[2,3] 1 p[2] s[2,2]"}},
    {OP(index_fill), {"s[2,3] 1 i3[3] s[]", "s[3] 0 i3[] 2"}},
    {OP(index_select), {"s[2,3] 1 i3[4]", "s[3,2] 0 i3[]", "s[3] 0 i3[0]"}},
    {OP(linear), {"s[2,3] s[4,3] s[4]", "s[3] s[2,3]"}},
    {OP(linspace), {"0 1 4"}},
    {OP(masked_fill), {"s[2,3] b[3] s[]", "s[2,3] b[2,3] 2"}},
    {OP(masked_select), {"s[2,3] b[3]"}},
    {OP(matmul),
     {"s[3] s[3]", "s[2,3] s[3]", "s[3] s[3,2]", "s[2,3] s[3,4]", "s[2,2,3] s[3]", "s[3] s[2,3,2]",
      "s[2,2,3] s[3,2]", "s[2,3] s[2,3,2]", "s[2,1,2,3] s[2,3,1]", "i5[2,3] i5[3]",
      "s[2,0] s[0,3]"}},
    {OP(mm), {"s[2,3] s[3,4]"}},
    {OP(movedim), {"s[2,3,4] [0,1] [2,0]"}},
    {OP(mv), {"s[2,3] s[3]"}},
    {OP(named_norm), {"s[2,3] fro"}},
    {OP(nonzero), {"b[2,3]"}},
    {OP(outer), {"s[2] s[3]"}},
    {OP(p_norm), {"s[2,3]", "s[2,3] 1 [1]", "s[2,3] 3 [0] True", "s[2,3] inf", "s[2,3] -1.5 [1]"}},
    {OP(permute), {"s[2,3,4] [1,2,0]", "s[] []"}},
    {OP(pow), {"f[2,3] s[3]", "s[2,3] 2", "s[2,3] 3", "f[2] -0.5", "2 s[2,3]", "z[4] 0"}},
    {OP(prod), {"s[2,3,2] [0,2]", "z[2,5] [1] True", "s[]", "s[0,2] [0]", "i5[2,3] [1]"}},
    {OP(randint), {"1 5 [2,3]"}},
    {OP(relu), {"s[2,3]"}},
    {OP(repeat_interleave), {"s[2,3] 2 1", "s[2,2] 2"}},
    {OP(reshape), {"s[2,3] [3,-1]", "s[] [1,1]", "s[0,3] [3,0]"}},
    {OP(roll), {"s[2,3] [1,-1] [0,1]", "s[2,3] [2]"}},
    {OP(scatter), {"s[2,3] 1 p[2,2] s[2,2]", "s[3] 0 i3[] s[]"}},
    {OP(scatter_add), {"s[2,3] 1 i3[2,4] s[2,4]", "s[3,3] 0 i3[1,2] s[1,2]"}},
    {OP(scatter_value), {"s[2,3] 1 i3[2,2] 5"}},
    {OP(select_scatter), {"s[2,3] s[2] 1 -1"}},
    {OP(slice), {"s[2,5] 1 1 None 2", "s[3] 0 2 1"}},
    {OP(slice_scatter), {"s[2,5] s[2,2] 1 1 None 2"}},
    {OP(split_sizes), {"s[2,3] [1,0,2] 1"}},
    {OP(squeeze), {"s[1,3,1]", "s[1,3,1] [1,2]", "s[]"}},
    {OP(sum), {"s[2,3,2] [0,2] True", "s[2,3]", "s[] [0]", "s[0,3] [0]", "b[2,3] [1]"}},
    {OP(sum_to_size), {"s[2,3,2] [3,1]"}},
    {OP(take), {"s[2,3] i6[2,2]"}},
    {OP(take_along_dim), {"s[2,3] i3[1,2] 1"}},
    {OP(transpose), {"s[2,3,4] 0 2", "s[] 0 0"}},
    {OP(unflatten), {"s[2,6] 1 [3,-1]"}},
    {OP(view), {"s[2,3] [2,1,3]"}},
    {OP(where), {"b[2,3] s[3] s[2,1]", "b[] s[2] 0", "b[2] 1 s[]"}},
};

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

int samples_of(const HuskEntry *entry, Sample samples[MAX_SAMPLES])
{
    int count = 0;

    for (size_t i = 0; i < sizeof listed / sizeof *listed; i++) {
        for (; listed[i].op == entry->op && listed[i].samples[count]; count++) {
            samples[count] = (Sample){0};
            snprintf(samples[count].text, SAMPLE_BYTES, "%s", listed[i].samples[count]);
        }
    }
    if (count > 0)
        return count;
    samples[count++] = derive(&entry->signature, NULL, false);
    samples[count++] = derive(&entry->signature, "f[]", true);
    samples[count++] = derive(&entry->signature, "f[3]", true);
    samples[count++] = derive(&entry->signature, "f[0,3]", false);
    return count;
}
