/* The rows of a walkthrough. One that has a line activates "attention.show-line" with its frame. */
#pragma once

#include <adwaita.h>

#define HUSK_TYPE_STEP_LIST (husk_step_list_get_type())
G_DECLARE_FINAL_TYPE(HuskStepList, husk_step_list, HUSK, STEP_LIST, AdwBin)

/* @rows is an array of HuskWalkthroughRow; NULL shows nothing. */
void husk_step_list_show(HuskStepList *self, const GArray *rows);
