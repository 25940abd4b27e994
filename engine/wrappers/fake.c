#include "engine/wrappers/fake.h"

#include <husk/autograd.h>

#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/memory.h"
#include "engine/core/node.h"
#include "engine/core/scope.h"
#include "engine/core/write.h"
#include "engine/kernels/walk.h"
#include "engine/ops/table.h"
#include "engine/symbolic/arguments.h"
#include "engine/transforms/capture.h"
#include "engine/wrappers/jagged.h"

static _Atomic(HuskFakeMode *) process_mode;

HuskFakeMode *husk_fake_mode_new(bool allows_real_inputs, HuskShapeEnv *env)
{
    HuskFakeMode *mode = husk_alloc(sizeof *mode);

    husk_begin_using_wrappers();
    if (mode)
        *mode = (HuskFakeMode){.refs = 1, .allows_real_inputs = allows_real_inputs, .env = env};
    return mode;
}

HuskFakeMode *husk_fake_mode_ref(HuskFakeMode *mode)
{
    husk_refs_add(&mode->refs);
    return mode;
}

static void unref(void *owner)
{
    HuskFakeMode *mode = owner;

    if (husk_refs_drop(&mode->refs))
        husk_free(mode, sizeof *mode);
}

void husk_fake_mode_free(HuskFakeMode *mode)
{
    if (!mode)
        return;
    husk_tensor_map_clear(&mode->fakes);
    unref(mode);
}

void husk_fake_everything(HuskFakeMode *mode)
{
    process_mode = mode;
}

HuskFakeMode *husk_fake_mode(void)
{
    return husk_thread.fake_mode ? husk_thread.fake_mode : process_mode;
}

void husk_fake_claim(HuskStorage *storage)
{
    HuskFakeMode *mode = husk_fake_mode();

    storage->fake = true;
    if (mode) {
        storage->owner = husk_fake_mode_ref(mode);
        storage->release = unref;
    }
}

HuskFakeMode *husk_fake_mode_of(HuskTensor *tensor)
{
    const HuskStorage *storage = husk_innermost(tensor)->storage;

    return storage && storage->release == unref ? storage->owner : NULL;
}

void husk_fake_follow(HuskTensors tensors)
{
    for (int i = 0; i < tensors.count && !husk_thread.fake_mode; i++)
        husk_thread.fake_mode = husk_fake_mode_of(tensors.items[i]);
    husk_thread.fake_mode = husk_fake_mode();
}

HuskShapeEnv *husk_shape_env_for(HuskTensor *plain)
{
    const HuskFakeMode *mode = husk_fake_mode_of(plain);

    if (husk_thread.enclosure)
        return husk_capture_env();
    return mode ? mode->env : NULL;
}

static bool is_real(HuskTensor *tensor)
{
    return !tensor->is_number && !husk_is_fake(tensor) && !husk_is_meta(tensor);
}

bool husk_fake_check_inputs(const HuskCall *call)
{
    const HuskFakeMode *mode = husk_is_faking() ? NULL : husk_fake_mode();

    for (int i = 0; mode && i < call->n_in && call->op != &husk_op_lift_fresh; i++) {
        HuskTensor *input = call->in[i];
        const HuskFakeMode *own = husk_fake_mode_of(input);
        const char *trouble = NULL;

        if (own && own != mode && own != process_mode && !husk_innermost(input)->subclass)
            trouble = "a fake tensor of another mode. Make both in one FakeTensorMode";
        else if (is_real(input) && !mode->allows_real_inputs)
            trouble = "real, among fake tensors. Convert it with mode.from_tensor(), or pass "
                      "allow_non_fake_inputs=True to the FakeTensorMode";
        if (trouble) {
            husk_error_format_as("AssertionError", NULL, input, "%s: %s is %s",
                                 husk_call_name(call), husk_show(input).text, trouble);
            return false;
        }
    }
    return true;
}

/* ---- Converting ---- */

HuskTensor *husk_symbolic_layout(HuskShapeEnv *env, const HuskTensor *like, HuskSymbolMade made,
                                 void *context)
{
    HuskTensor *layout = husk_layout_of(like);
    HuskSize *sizes = layout ? layout->sizes : NULL;
    HuskSize covered = 1;
    uint64_t passed = 0;

    for (int dim = 0; layout && dim < like->ndim; dim++) {
        if (husk_example_of(sizes[dim]) < 2 || husk_is_ragged(sizes[dim]))
            continue;
        sizes[dim] = husk_size_symbol(env, sizes[dim]);
        if (made)
            made(context, sizes[dim], dim, false);
    }

    /* From the fastest axis on. */
    for (int step = 0; layout && step < like->ndim; step++) {
        HuskSize *strides = sizes + like->ndim;
        int next = -1;

        for (int dim = like->ndim - 1; dim >= 0; dim--) {
            if (!husk_has_dim(passed, dim) &&
                (next < 0 || husk_example_of(strides[dim]) < husk_example_of(strides[next])))
                next = dim;
        }
        passed |= UINT64_C(1) << next;
        if (husk_example_of(strides[next]) == husk_example_of(covered)) {
            strides[next] = covered;
        } else if (husk_example_of(strides[next]) > 1 && husk_size_is_several(sizes[next])) {
            strides[next] = husk_size_symbol(env, strides[next]);
            if (made)
                made(context, strides[next], next, true);
        }
        if (strides[next] != 0 && husk_size_is_several(sizes[next]))
            covered = husk_size_mul(strides[next], sizes[next]);
    }
    return husk_thread.failed ? NULL : layout;
}

typedef struct {
    HuskFakeMode *mode;
    bool is_symbolic;
} Conversion;

static HuskTensor *convert_part(HuskTensor *part, int position, void *context)
{
    const Conversion *conversion = context;

    return husk_fake_from(conversion->mode, part, conversion->is_symbolic);
}

static HuskStorage *storage_for(const HuskFakeMode *mode, const HuskTensor *real)
{
    const HuskTensorMap *known = &mode->fakes;

    for (int i = 0; real->storage && real->storage->refs > 1 && i < known->capacity; i++) {
        if (known->slots[i].key && known->slots[i].key->storage == real->storage)
            return known->slots[i].value->storage;
    }
    return NULL;
}

static HuskTensor *convert(HuskFakeMode *mode, HuskTensor *real, bool is_symbolic)
{
    HuskTensor *fake =
        is_symbolic ? husk_symbolic_layout(mode->env, real, NULL, NULL) : husk_layout_of(real);

    if (fake && real->subclass)
        return husk_subclass_map(real, fake, convert_part, &(Conversion){mode, is_symbolic}, true);
    if (fake && real->storage && !(fake->storage = husk_storage_ref(storage_for(mode, real))))
        fake = husk_tensor_make_fake(fake);
    husk_share_ragged_size(real, fake);
    return fake;
}

/* What is no leaf gives a fake that is none either. */
static HuskTensor *with_history_of(HuskTensor *fake, const HuskTensor *real)
{
    if (!fake || !real->node)
        return fake;
    husk_set_requires_grad(fake, true);
    if (real->node->kind == HUSK_NODE_LEAF || husk_thread.failed)
        return fake;

    HuskTensor *later = husk_plain_alias(fake);
    HuskCall call = {&husk_op_clone, &husk_entry_of(&husk_op_clone)->signature, &fake, .n_in = 1};
    if (later)
        later->node = husk_node_for_call(HUSK_NODE_OP, NULL, &call);
    return later;
}

HuskTensor *husk_fake_from(HuskFakeMode *mode, HuskTensor *real, bool is_symbolic)
{
    HUSK_KEEP_FAKE_MODE;
    HuskTensor *fake = husk_tensor_check(real) ? husk_tensor_map_get(&mode->fakes, real) : NULL;

    if (fake || husk_thread.failed)
        return fake;
    if (!real->subclass && husk_fake_mode_of(real) == mode)
        return real;
    if (real->level || (is_symbolic && !mode->env)) {
        return husk_fail_on(real, HUSK_ERROR_RUNTIME, NULL, "from_tensor: %s",
                            real->level ? "a transform wraps this tensor. Convert it outside"
                                        : "symbolic sizes need a mode with a shape_env");
    }
    husk_thread.fake_mode = mode;
    fake = with_history_of(convert(mode, real, is_symbolic), real);
    if (!fake || !husk_tensor_map_put(&mode->fakes, real, fake))
        return NULL;
    if (real->grad)
        husk_tensor_set(&fake->grad, husk_fake_from(mode, real->grad, is_symbolic));
    return husk_thread.failed ? NULL : fake;
}

/* ---- The interpreter ---- */

static HuskTensor *copy_of_element(const HuskTensor *plain)
{
    HuskTensor *copy = husk_tensor_empty(plain->dtype, husk_sizes_of(plain));

    if (copy)
        husk_copy_into(copy, plain);
    return copy;
}

static HuskTensor *as_constant(HuskTensor *real)
{
    if (real) {
        husk_fake_claim(real->storage);
        real->storage->constant = true;
    }
    return real;
}

static HuskTensor *stand_in_for(const HuskFakeMode *mode, HuskTensor *real, bool is_fresh)
{
    HuskTensor *fake = husk_tensor_map_get(&mode->fakes, real);

    if (fake)
        return fake;
    if (is_fresh && husk_numel(real) == 1)
        return as_constant(copy_of_element(real));
    return husk_tensor_make_fake(husk_layout_of(real));
}

/* A script may count steps, or keep a rate, in a tensor of one element that it wrote out itself. */
static bool is_constant(const HuskCall *call)
{
    bool has_tensors = false;
    HuskShape shape;

    for (int i = 0; i < call->n_in; i++) {
        const HuskTensor *input = call->in[i];

        if (input->is_number
                ? husk_number_symbol(input) != 0
                : !input->storage || !input->storage->constant || husk_numel(input) != 1)
            return false;
        has_tensors |= !input->is_number;
    }
    return has_tensors && !call->op->random && !call->op->view && !husk_is_faking() &&
           call->op->shape(call, &shape) &&
           husk_size_product(shape.sizes.items, shape.sizes.count) == 1;
}

static HuskTensor *fold(const HuskCall *call, HuskTensor **in)
{
    HuskTensor *self = in[0];
    HuskCall pure = *call;
    HuskTensor *out;

    for (int i = 0; i < call->n_in; i++)
        in[i] = in[i]->is_number ? in[i] : copy_of_element(in[i]);
    pure.in_place = NULL;
    out = husk_thread.failed ? NULL : husk_compute(&pure);
    if (!out || !call->in_place)
        return as_constant(out);
    husk_copy_into(self, out);
    husk_count_write(self);
    return self;
}

static HuskTensor *process(HuskLevel *level, const HuskCall *call)
{
    HuskTensor **in = husk_unwrap_inputs(NULL, husk_inputs(call));
    HuskCall faked = *call;
    bool earlier = husk_thread.makes_fakes;
    HuskTensor *out;

    for (int i = 0; in && i < call->n_in; i++) {
        if (is_real(in[i]) && !in[i]->level)
            in[i] = stand_in_for(husk_fake_mode(), in[i], call->op == &husk_op_lift_fresh);
    }
    faked.in = in;
    if (!in || husk_thread.failed)
        return NULL;
    if (is_constant(&faked))
        return fold(&faked, in);
    if (husk_thread.failed)
        return NULL;
    husk_thread.makes_fakes = true;
    out = husk_compute(&faked);
    husk_thread.makes_fakes = earlier;
    return out && call->in_place ? call->in[0] : out;
}

static void plan(const HuskLevel *level, const HuskCall *call, HuskEvent *event)
{
    event->action = "faked";
    event->mode = husk_fake_interpreter.name;
}

const HuskInterpreter husk_fake_interpreter = {"fake", HUSK_PLAIN, plan, process};
