/* NumPy's .npz: a zip file of .npy members. */
#pragma once

#include "recorder/read/values.h"

#define HUSK_TYPE_ZIP_STREAM (husk_zip_stream_get_type())
G_DECLARE_FINAL_TYPE(HuskZipStream, husk_zip_stream, HUSK, ZIP_STREAM, GOutputStream)

/* Starts the file @draft. Messages call it @output, which must outlive the stream. */
HuskZipStream *husk_zip_open(const char *draft, const char *output, GError **error);

bool husk_zip_add(HuskZipStream *stream, const char *name, const HuskValues *values,
                  GCancellable *cancellable, GError **error);

/* To be called after a failure too, then with a NULL @error. */
bool husk_zip_close(HuskZipStream *stream, GError **error);
