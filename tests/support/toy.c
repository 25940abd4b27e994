/* The toy's levels, and the events that they write. */
#include "tests/support/toy-internal.h"

#define MAX_LEVELS 8
#define MAX_INPUTS 8

typedef enum {
    VMAP,
    GRAD,
    JVP,
} Transform;

static const char *const transform_names[] = {"vmap", "grad", "jvp"};
static const char *const wrapper_names[] = {"batched", "grad", "jvp"};

/* An op that a grad level recorded, with the tensors that the level received. */
typedef struct Node {
    ToyCall call;
    HuskId dispatch;
    HuskId frame;
    struct Node *earlier;
} Node;

typedef struct {
    Transform transform;
    HuskId event;
    HuskId frame;
    HuskWriteLevel row;
    Toy *inputs[MAX_INPUTS];
    int n_inputs;
    Node *tape;
} Level;

static struct {
    HuskWriter *writer;
    GPtrArray *memory;
    HuskId source;
    HuskId frame;
    HuskId event; /* the innermost one that makes tensors */
    Level levels[MAX_LEVELS + 1];
    int depth;       /* lowered while a level handles an op */
    int in_rule;     /* ops then make no call event */
    bool internal;   /* a transform is asking, not the user's code */
    int backward_at; /* the level that is running its tape, or 0 */
} toy;

void toy_start(const char *path, HuskKeep keep, int64_t budget)
{
    HuskWriterError error;

    memset(&toy, 0, sizeof toy);
    toy.writer = husk_writer_open(path, keep, budget, &error);
    if (!toy.writer)
        g_error("%s", error.text);
    toy.memory = g_ptr_array_new_with_free_func(g_free);
    husk_writer_meta(toy.writer, "recorder", "engine");
}

void toy_finish(void)
{
    HuskWriterError error;

    if (!husk_writer_close(toy.writer, &error))
        g_error("%s", error.text);
    g_ptr_array_unref(toy.memory);
}

void toy_release(void)
{
    g_ptr_array_set_size(toy.memory, 0);
}

void *toy_allocate(size_t size)
{
    void *memory = g_malloc0(size);

    g_ptr_array_add(toy.memory, memory);
    return memory;
}

HuskWriter *toy_writer(void)
{
    return toy.writer;
}

void toy_source(const char *path, const char *text)
{
    toy.source = husk_writer_source(toy.writer, path, text);
}

void toy_line(const char *function, int line, const char *target)
{
    HuskWriteFrame frame = {toy.levels[toy.depth].frame, toy.source, line, function, target, NULL};

    toy.frame = husk_writer_frame(toy.writer, &frame);
}

/* ---- Tensors ---- */

HuskId toy_id(const Toy *x)
{
    return x ? x->id : 0;
}

Toy *toy_record_plain(Toy *x)
{
    x->id =
        husk_writer_plain(toy.writer, &(HuskWriteTensor){"float32", x->ndim, x->shape, toy.event},
                          &(HuskWriteMemory){"cpu", x->strides, 0, x->length, x->data, x->memo});
    return x;
}

static Toy *wrap(Toy *inner, int level, int batch_dim, HuskId made_by)
{
    Toy *x = toy_allocate(sizeof *x);
    HuskWriteWrapper wrapper = {wrapper_names[toy.levels[level].transform], level, batch_dim,
                                inner->id, toy.levels[level].event};

    *x = (Toy){.inner = inner, .level = level, .batch_dim = batch_dim};
    for (int axis = 0; axis < inner->ndim; axis++) {
        if (axis != batch_dim)
            x->shape[x->ndim++] = inner->shape[axis];
    }
    x->id = husk_writer_wrapper(
        toy.writer, &(HuskWriteTensor){"float32", x->ndim, x->shape, made_by}, &wrapper);
    return x;
}

static bool is_at(const Toy *x, int level)
{
    return x->inner && x->level == level;
}

static Toy *peel(Toy *x, int level)
{
    return x && is_at(x, level) ? x->inner : x;
}

/* ---- Events ---- */

static HuskId begin(HuskWriteEvent event, const Toy *a, const Toy *b)
{
    bool peels = event.kind == HUSK_EVENT_DISPATCH || event.kind == HUSK_EVENT_UNWRAP;
    HuskWriteInput inputs[] = {{toy_id(a), peels && a && is_at(a, event.level)},
                               {toy_id(b), peels && b && is_at(b, event.level)}};

    event.transform = event.level ? transform_names[toy.levels[event.level].transform] : NULL;
    event.grad_enabled = !toy.backward_at;
    event.frame = toy.frame;
    event.inputs = inputs;
    event.n_inputs = 2;
    return husk_writer_begin(toy.writer, &event);
}

static Toy *end(Toy *result)
{
    husk_writer_end(toy.writer, &(HuskId){toy_id(result)}, 1);
    return result;
}

static HuskId begin_op(HuskWriteEvent event, const ToyCall *call)
{
    HuskWriteArgument arguments[3];
    int count = 0;

    for (int i = 0; i < 2 && call->op->dims[i]; i++)
        arguments[count++] =
            (HuskWriteArgument){call->op->dims[i], HUSK_WRITE_INTEGER, .integer = call->dims[i]};
    if (call->number != 0 && call->op->element)
        arguments[count++] = (HuskWriteArgument){"other", HUSK_WRITE_REAL, .real = call->number};
    else if (call->number != 0)
        arguments[count++] =
            (HuskWriteArgument){"size", HUSK_WRITE_INTEGER, .integer = (int64_t)call->number};
    event.name = call->op->name;
    event.arguments = husk_writer_arguments(toy.writer, arguments, count);
    return begin(event, call->in[0], call->in[1]);
}

static HuskId begin_edge(HuskEventKind kind, const char *name, const char *path, const Toy *a,
                         const Toy *b)
{
    HuskWriteArgument arguments[] = {{"path", HUSK_WRITE_TEXT, .text = path},
                                     {"name", HUSK_WRITE_TEXT, .text = name}};

    return begin(
        (HuskWriteEvent){kind, husk_event_kind_name(kind), toy.depth,
                         .arguments = husk_writer_arguments(toy.writer, arguments, name ? 2 : 1)},
        a, b);
}

/* ---- An op at each level ---- */

/* Returns what is inside @x, with the batch of @level along axis 0. */
static Toy *batch_first(Toy *x, int level)
{
    if (!is_at(x, level))
        return toy_expand(x, 0, toy.levels[level].row.batch_size);
    return x->batch_dim ? toy_movedim(x->inner, x->batch_dim, 0) : x->inner;
}

static Toy *run_batched(ToyCall call, int level)
{
    for (int i = 0; i < 2; i++) {
        call.in[i] = call.in[i] ? batch_first(call.in[i], level) : NULL;
        call.dims[i]++;
    }
    return toy_call(call);
}

static ToyCall peel_call(ToyCall call, int level)
{
    call.in[0] = peel(call.in[0], level);
    call.in[1] = peel(call.in[1], level);
    call.out = peel(call.out, level);
    return call;
}

static Toy *push_tangents(const ToyCall *call, int level)
{
    ToyCall inner = peel_call(*call, level);
    Toy *sum = NULL;

    g_assert(call->in[0]);
    if (!call->op->element) {
        inner.in[0] = call->in[0]->derivative;
        return toy_call(inner);
    }
    for (int i = 0; i < 2 && call->in[i]; i++) {
        if (is_at(call->in[i], level) && call->in[i]->derivative) {
            Toy *term = call->op->chain(&inner, call->in[i]->derivative, i);
            sum = sum ? toy_add(sum, term) : term;
        }
    }
    return sum;
}

static bool concerns(const Toy *x, int level)
{
    Transform transform = toy.levels[level].transform;

    if (!x || !is_at(x, level) || toy.backward_at == level)
        return false;
    return transform == VMAP || (transform == GRAD ? x->requires_grad : x->derivative != NULL);
}

static Toy *dispatch(ToyCall call, int number)
{
    static const char *const actions[][2] = {[VMAP] = {"passed", "batched"},
                                             [GRAD] = {"lifted", "recorded"},
                                             [JVP] = {"lifted", "tangent"}};
    Level *level = &toy.levels[number];
    bool acts = concerns(call.in[0], number) || concerns(call.in[1], number);
    bool records = acts && level->transform == GRAD;
    HuskId event = begin_op((HuskWriteEvent){HUSK_EVENT_DISPATCH, .level = number,
                                             .action = actions[level->transform][acts],
                                             .saved = records ? call.op->saved : 0},
                            &call);

    if (level->transform == VMAP)
        return end(acts ? wrap(run_batched(call, number), number, 0, event) : toy_call(call));

    call.out = wrap(toy_call(peel_call(call, number)), number, -1, event);
    if (records) {
        Node *node = toy_allocate(sizeof *node);

        *node = (Node){call, event, toy.frame, level->tape};
        level->tape = node;
        call.out->requires_grad = true;
    } else if (acts) {
        call.out->derivative = push_tangents(&call, number);
        husk_writer_link(toy.writer, call.out->id, "tangent", call.out->derivative->id);
    }
    return end(call.out);
}

static Toy *descend(ToyCall call)
{
    if (toy.depth == 0) {
        toy.event = begin_op((HuskWriteEvent){.kind = HUSK_EVENT_KERNEL}, &call);
        Toy *out = toy_record_plain(call.op->kernel(&call));
        toy.event = 0;
        return end(out);
    }

    toy.in_rule++;
    Toy *out = dispatch(call, toy.depth--);
    toy.depth++;
    toy.in_rule--;
    return out;
}

Toy *toy_call(ToyCall call)
{
    if (toy.in_rule)
        return descend(call);
    begin_op((HuskWriteEvent){HUSK_EVENT_CALL, .action = toy.internal ? "internal" : NULL}, &call);
    return end(descend(call));
}

void toy_fail(const char *op, Toy *a, Toy *b, const char *message)
{
    g_autofree char *traceback =
        g_strdup_printf("Traceback (most recent call last):\nRuntimeError: %s\n", message);

    begin((HuskWriteEvent){HUSK_EVENT_CALL, .name = op}, a, b);
    HuskId error = begin((HuskWriteEvent){HUSK_EVENT_ERROR, .name = "RuntimeError"}, a, b);
    husk_writer_error(toy.writer, error,
                      &(HuskWriteError){"shape-mismatch", message, traceback, .fatal = true});
}

/* ---- Transforms ---- */

static void push(Transform transform, const char *function, int64_t size, const char *options)
{
    Level *level = &toy.levels[++toy.depth];

    g_assert(toy.depth <= MAX_LEVELS);
    *level = (Level){transform, .frame = toy.frame, .row = {function, size, .built_at = toy.frame}};
    level->event =
        begin((HuskWriteEvent){HUSK_EVENT_TRANSFORM, transform_names[transform], toy.depth,
                               .arguments =
                                   options ? husk_writer_arguments_json(toy.writer, options) : 0},
              NULL, NULL);
    husk_writer_level(toy.writer, level->event, &level->row);
}

void toy_push_vmap(const char *function, int64_t size)
{
    push(VMAP, function, size, NULL);
}

void toy_push_grad(const char *function)
{
    push(GRAD, function, -1, "{\"argnums\":0}");
}

void toy_push_jvp(const char *function)
{
    push(JVP, function, -1, NULL);
}

static Toy *wrap_input(const char *name, Toy *x, int batch_dim, Toy *tangent)
{
    Level *level = &toy.levels[toy.depth];
    g_autofree char *path = g_strdup_printf("[%d]", level->n_inputs);
    Toy *wrapper =
        wrap(x, toy.depth, batch_dim, begin_edge(HUSK_EVENT_WRAP, name, path, x, tangent));

    g_assert(level->n_inputs < MAX_INPUTS);
    level->inputs[level->n_inputs++] = wrapper;
    wrapper->derivative = tangent;
    wrapper->requires_grad = level->transform == GRAD;
    if (tangent)
        husk_writer_link(toy.writer, wrapper->id, "tangent", tangent->id);
    return end(wrapper);
}

Toy *toy_wrap_batched(const char *name, Toy *x, int in_dim)
{
    return wrap_input(name, x, in_dim, NULL);
}

Toy *toy_wrap_tracked(const char *name, Toy *x)
{
    return wrap_input(name, x, -1, NULL);
}

Toy *toy_wrap_dual(const char *name, Toy *x, Toy *tangent)
{
    return wrap_input(name, x, -1, tangent);
}

static void run_node(const Node *node, int level)
{
    const ToyCall *call = &node->call;
    Toy *seed = call->out->derivative;
    HuskId gradients[2] = {0};

    toy.frame = node->frame;
    begin((HuskWriteEvent){HUSK_EVENT_BACKWARD, call->op->name, level, .partner = node->dispatch},
          seed, NULL);
    for (int i = 0; i < 2 && call->in[i]; i++) {
        Toy *input = call->in[i];

        if (is_at(input, level) && input->requires_grad) {
            Toy *gradient = call->op->chain(call, seed, i);

            gradients[i] = gradient->id;
            input->derivative = input->derivative ? toy_add(input->derivative, gradient) : gradient;
        }
    }
    husk_writer_end(toy.writer, gradients, 2);
}

static Toy *run_backward(const Level *level, Toy *result)
{
    toy.backward_at = toy.depth;
    result->derivative = toy_tensor_of(0, NULL, NULL);
    for (const Node *node = level->tape; node; node = node->earlier) {
        if (node->call.out->derivative)
            run_node(node, toy.depth);
    }
    toy.backward_at = 0;
    for (int i = 0; i < level->n_inputs; i++) {
        if (level->inputs[i]->derivative)
            husk_writer_link(toy.writer, level->inputs[i]->id, "gradient",
                             level->inputs[i]->derivative->id);
    }
    return level->inputs[0]->derivative;
}

Toy *toy_pop(Toy *result)
{
    int number = toy.depth;
    Level *level = &toy.levels[number];

    level->row.returned_at = toy.frame;
    husk_writer_level(toy.writer, level->event, &level->row);

    toy.internal = true;
    if (level->transform == GRAD)
        result = run_backward(level, result);
    toy.frame = level->frame;
    begin_edge(HUSK_EVENT_UNWRAP, NULL, "", result, NULL);
    toy.depth--;
    if (level->transform == VMAP)
        result = batch_first(result, number);
    else
        result = level->transform == GRAD ? peel(result, number) : result->derivative;
    toy.internal = false;
    return end(end(result));
}
