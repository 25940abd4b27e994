/*
 * Records vmap(grad(f)) from C.
 *
 *   cc -g per_sample_slopes.c $(pkg-config --cflags --libs husk) -o slopes && ./slopes slopes.husk
 */
#include <husk/husk.h>
#include <husk/record.h>
#include <stdio.h>

enum {
    SAMPLES = 3
};

static HuskTensor *x_sin_x(HuskTensor *x)
{
    return husk_mul(x, husk_sin(x));
}

static HuskTensor *slope(HuskTensor *x)
{
    return husk_grad(x_sin_x, x);
}

int main(int argc, char **argv)
{
    HUSK_SCOPE(scope);
    const double points[SAMPLES] = {0, 1, 2};
    double slopes[SAMPLES];

    /* After a failure every call does nothing, so one check at the end is enough. */
    HuskRecording *recording = husk_record_start(argc > 1 ? argv[1] : "slopes.husk", NULL);
    HuskTensor *x = husk_tensor_new(HUSK_FLOAT64, HUSK_INTS(SAMPLES), points);
    bool computed = husk_tensor_read(husk_vmap(slope, x), HUSK_FLOAT64, slopes);

    if (!husk_record_stop(recording) || !computed) {
        fprintf(stderr, "%s\n", husk_error_message());
        return 1;
    }
    for (int i = 0; i < SAMPLES; i++)
        printf("the slope of x sin x at %g is %.6f\n", points[i], slopes[i]);
    return 0;
}
