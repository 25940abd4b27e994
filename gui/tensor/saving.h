/* Saves a tensor as .npy off the main thread. */
#pragma once

#include "gui/session.h"
#include "gui/tensor/slice.h"

/* Saves the chosen lanes of @slice, and tells the user how it went. NULL for either is refused. */
void husk_saving_start(HuskWorker *worker, HuskSession *session, const HuskSlice *slice,
                       const char *path);
