#include "engine/kernels/special.h"

#include <math.h>

/* From here on, the asymptotic series below reach double precision. */
enum {
    FAR = 12
};

/* B(2), B(4), ... */
static const double bernoulli_numbers[] = {1. / 6,  -1. / 30,     1. / 42, -1. / 30,
                                           5. / 66, -691. / 2730, 7. / 6};

enum {
    N_TERMS = sizeof bernoulli_numbers / sizeof *bernoulli_numbers
};

static double positive_digamma(double x)
{
    double total = 0;
    double power = 1;

    while (x < FAR)
        total -= 1 / x++;
    total += log(x) - 0.5 / x;
    for (int k = 1; k <= N_TERMS; k++) {
        power /= x * x;
        total -= bernoulli_numbers[k - 1] * power / (2 * k);
    }
    return total;
}

static double digamma(double x)
{
    if (x == 0)
        return -1 / x;
    if (x < 0 && x == floor(x))
        return NAN;
    return x < 0 ? positive_digamma(1 - x) - M_PI / tan(M_PI * fmod(x, 1)) : positive_digamma(x);
}

/* The sum of (x + k)^-s over k = 0, 1, ..., with the tail by Euler and Maclaurin's formula. */
static double positive_zeta(double s, double x)
{
    double total = 0;

    while (x < FAR + s)
        total += pow(x++, -s);
    total += pow(x, 1 - s) / (s - 1) + pow(x, -s) / 2;

    double factor = s * pow(x, -s - 1) / 2;
    for (int k = 1; k <= N_TERMS; k++) {
        total += bernoulli_numbers[k - 1] * factor;
        factor *= (s + 2 * k - 1) * (s + 2 * k) / ((2 * k + 1) * (2 * k + 2) * x * x);
    }
    return total;
}

/* For a whole @s, the terms below zero mirror a stretch of the positive ones. */
static double zeta(double s, double x)
{
    double fraction = x - floor(x);

    if (!(x <= 0))
        return positive_zeta(s, x);
    if (fraction == 0)
        return INFINITY;
    return positive_zeta(s, fraction) +
           pow(-1, s) * (positive_zeta(s, 1 - fraction) - positive_zeta(s, 1 - x));
}

double husk_polygamma_at(double order, double x)
{
    return order == 0 ? digamma(x) : pow(-1, order + 1) * tgamma(order + 1) * zeta(order + 1, x);
}

/* Halley's method, from Winitzki's estimate, which is good to three digits. */
double husk_erfinv_at(double y)
{
    const double tuning = 0.147;
    double size = fabs(y);

    if (!(size < 1))
        return size == 1 ? y * INFINITY : NAN;

    double log_gap = log1p(-size) + log1p(size);
    double middle = 2 / (M_PI * tuning) + log_gap / 2;
    double x = sqrt(fmax(sqrt(middle * middle - log_gap / tuning) - middle, 0));

    for (int i = 0; i < 3; i++) {
        double excess = size < 0.5 ? erf(x) - size : (1 - size) - erfc(x);

        x -= excess / (M_2_SQRTPI * exp(-x * x) + x * excess);
    }
    return copysign(x, y);
}
