/* With a batched predicate, PyTorch's cond runs both branches on the same operands, and does not
 * notice that one of them writes to those. */
#include "recorder/findings/finders.h"
#include "recorder/findings/origins.h"
#include "recorder/read/search.h"

typedef struct {
    HuskTrace *trace;
    HuskFindings *findings;
    HuskEvent branch;
} Search;

static bool check_call(const HuskEvent *call, int depth, void *data)
{
    const Search *search = data;
    HuskTrace *trace = search->trace;
    HuskId target = call->kind == HUSK_EVENT_CALL && husk_call_writes(call)
                        ? husk_event_operand(trace, call->id, HUSK_ROLE_IN, 0)
                        : 0;

    if (!target || husk_origin_of_memory(trace, target).call.id > search->branch.id)
        return true;

    HuskFinding *finding = husk_finding_new(
        HUSK_FINDING_BRANCH_MUTATION,
        "%s of cond writes to a tensor from outside it, in every lane", search->branch.name);
    husk_finding_mark(finding, trace, (HuskMark){HUSK_MARK_CAUSE, call->id, .tensor = target},
                      "%s writes here", call->name);
    husk_finding_mark(finding, trace, (HuskMark){HUSK_MARK_SYMPTOM, .event = search->branch.id},
                      "the predicate is batched, so both branches run for all lanes");
    husk_finding_explain(finding, "Nothing is raised, and the lanes that chose the other branch "
                                  "get the write too.");
    husk_finding_advise(finding, "Use the op that returns a new tensor, or write to a clone().");
    husk_findings_add(search->findings->found, trace, finding);
    return true;
}

void husk_find_branch_writes(HuskTrace *trace, HuskFindings *findings)
{
    g_autoptr(GArray) branches = husk_search_batched_branches(trace);
    Search search = {trace, findings, .branch = {0}};

    for (guint i = 0; i < branches->len; i++) {
        HuskId id = g_array_index(branches, HuskId, i);

        if (!husk_event_contains(&search.branch, id) && husk_event_get(trace, id, &search.branch))
            husk_event_walk(trace, (HuskIdRange){id, search.branch.last}, 0, check_call, &search);
    }
}
