/* Samples for the ops that writes and views are made of. */
#include "tests/engine/samples.h"

const ListedSamples writes_samples[] = {
    {0},
};
