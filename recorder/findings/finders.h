/* The analyses behind husk_findings_find(), in the order of their findings' importance. */
#pragma once

#include "recorder/findings/findings.h"

/* Takes @finding, which may be NULL, into @list. One of the same kind at the same line is only
 * counted. */
void husk_findings_add(GPtrArray *list, HuskTrace *trace, HuskFinding *finding);

void husk_findings_add_gap(HuskFindings *findings, const char *sentence);

void husk_find_errors(HuskTrace *trace, HuskFindings *findings);
void husk_find_branch_writes(HuskTrace *trace, HuskFindings *findings);
void husk_find_wrong_rules(HuskTrace *trace, HuskFindings *findings);
void husk_find_non_finite(HuskTrace *trace, HuskFindings *findings);
void husk_find_zero_gradients(HuskTrace *trace, HuskFindings *findings);
void husk_find_fallbacks(HuskTrace *trace, HuskFindings *findings);
