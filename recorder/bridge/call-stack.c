#include "recorder/bridge/call-stack.h"

#include <pthread.h>
#include <stdlib.h>
#include <unwind.h>

#include "recorder/bridge/source-lines.h"

/* A deeper stack loses its outermost frames. */
enum {
    MAX_FRAMES = 512
};

typedef struct {
    const char *addresses[MAX_FRAMES]; /* innermost first */
    int count;
} Stack;

/* The stacks seen so far, as a tree of addresses, so that DWARF is read once for each. */
typedef struct Frame {
    const char *address;
    HuskPlace *place;
    struct Frame *first_callee, *next;
} Frame;

atomic_bool husk_c_was_located, husk_c_has_lines;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    Stack *stack = data;
    int interrupted;
    uintptr_t next = _Unwind_GetIPInfo(context, &interrupted);

    /* A return address is past its call, and may be on the next line. */
    if (next)
        stack->addresses[stack->count++] =
            (const char *)next - !interrupted; // NOLINT(*-int-to-ptr)
    return stack->count < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Returns @caller if memory ran out. */
static Frame *callee_of(Frame *caller, const char *address)
{
    Frame *frame = caller->first_callee;

    while (frame && frame->address != address)
        frame = frame->next;
    if (frame)
        return frame;
    frame = malloc(sizeof *frame);
    if (!frame)
        return caller;
    *frame = (Frame){.address = address,
                     .place = husk_place_of_address(address, caller->place),
                     .next = caller->first_callee};
    caller->first_callee = frame;
    return frame;
}

HuskPlace *husk_locate_in_c(void)
{
    static Frame root;
    Frame *frame = &root;
    Stack stack;

    stack.count = 0;
    _Unwind_Backtrace(add_frame, &stack);
    pthread_mutex_lock(&lock);
    while (stack.count > 0)
        frame = callee_of(frame, stack.addresses[--stack.count]);
    pthread_mutex_unlock(&lock);
    husk_c_was_located = true;
    if (frame->place)
        husk_c_has_lines = true;
    return frame->place;
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void install_locator(void)
{
    pthread_atfork(take_lock, drop_lock, drop_lock);
    husk_set_locator(husk_locate_in_c);
}
