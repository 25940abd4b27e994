/* A program that knows nothing of the recorder. Its first argument says how it ends. */
#include <husk/husk.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *ending;
static int *volatile nowhere;

static bool ends_by(const char *way)
{
    return strcmp(ending, way) == 0;
}

static HuskTensor *wave(HuskTensor *x)
{
    HuskTensor *sine = husk_sin(x);

    if (ends_by("crash"))
        *nowhere = 1;
    if (ends_by("abort"))
        abort();
    if (ends_by("exit"))
        exit(3);
    return sine;
}

static HuskTensor *loss(HuskTensor *x)
{
    HuskTensor *height = wave(x);

    return ends_by("error") ? husk_dot(height, x) : husk_mul(height, x);
}

int main(int count, char **words)
{
    HUSK_SCOPE(scope);
    const char *preloaded = getenv("LD_PRELOAD");

    ending = count > 1 ? words[1] : "";

    HuskTensor *slope = husk_grad(loss, husk_scalar(2));
    if (husk_error_take())
        return 1;
    printf("%.4f %s\n", husk_tensor_item(slope), preloaded ? preloaded : "unset");
    return 0;
}
