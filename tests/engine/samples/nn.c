/* Samples for torch.nn.functional. */
#include "tests/engine/samples.h"

const ListedSamples nn_samples[] = {
    {0},
};
