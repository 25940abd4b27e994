/* Special functions that the C library lacks. */
#pragma once

/* The derivative number @order + 1 of the logarithm of the gamma function. */
double husk_polygamma_at(double order, double x);

double husk_erfinv_at(double y);
