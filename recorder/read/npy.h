/* NumPy's .npy format. */
#pragma once

#include "recorder/read/values.h"

/* Writes a whole .npy file to @stream, in C order. A dtype that NumPy lacks is widened exactly. */
bool husk_npy_write(const HuskValues *values, GOutputStream *stream, GCancellable *cancellable,
                    GError **error);

/* The same into the file @path, which is replaced only once the new one is whole. */
bool husk_npy_save(const HuskValues *values, const char *path, GError **error);

/* The number of bytes that follow the header. */
int64_t husk_npy_data_size(const HuskValues *values);
