/* The Markdown report. */
#pragma once

#include "recorder/export/job.h"
#include "recorder/export/markdown.h"
#include "recorder/findings/findings.h"

/* Returns the whole report, or NULL with @error set. */
char *husk_report_compose(HuskExportJob *job, GError **error);

/* Returns what can be found with the values that the job allows, or NULL with @error set. */
HuskFindings *husk_report_find(HuskExportJob *job, GError **error);

/* Appends those of @findings whose cause or symptom lies in the job's range. */
void husk_report_findings(HuskExportJob *job, const HuskFindings *findings, GString *out);

/* Adds @tensor, an operand of @event, under @title: its wrappers and what data the job allows. */
void husk_report_tensor(HuskExportJob *job, HuskBlock *block, const char *title, HuskId tensor,
                        HuskId event, const HuskLanes *lanes);
