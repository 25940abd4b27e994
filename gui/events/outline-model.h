/* An outline as a GListModel. Its items are blank: a row's widget asks the outline by position. */
#pragma once

#include "recorder/read/outline.h"

#define HUSK_TYPE_OUTLINE_MODEL (husk_outline_model_get_type())
G_DECLARE_FINAL_TYPE(HuskOutlineModel, husk_outline_model, HUSK, OUTLINE_MODEL, GObject)

/* Starts afresh with the stops of @level, or all if that is 0. With no @trace there are no rows. */
void husk_outline_model_reset(HuskOutlineModel *self, HuskTrace *trace, int level);

HuskOutline *husk_outline_model_outline(HuskOutlineModel *self);

/* NULL if there is no such row. */
const HuskOutlineRow *husk_outline_model_row(HuskOutlineModel *self, guint position);

/* Moves @position to the row that it is under. Returns false if it is an outermost one. */
bool husk_outline_model_climb(HuskOutlineModel *self, guint *position);
