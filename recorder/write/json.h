/* The columns that hold JSON. Both functions return a text cell of @batch. */
#pragma once

#include "recorder/write/batch.h"
#include "recorder/write/writer.h"

HuskCell husk_json_integers(HuskBatch *batch, const int64_t *items, int count);
HuskCell husk_json_arguments(HuskBatch *batch, const HuskWriteArgument *arguments, int count);
