/* The Markdown report. */
#pragma once

#include "recorder/export/job.h"
#include "recorder/export/markdown.h"

/* Returns the whole report, or NULL with @error set. */
char *husk_report_compose(HuskExportJob *job, GError **error);

/* Adds @tensor, an operand of @event, under @title: its wrappers and what data the job allows. */
void husk_report_tensor(HuskExportJob *job, HuskBlock *block, const char *title, HuskId tensor,
                        HuskId event, const HuskLanes *lanes);
