#include "engine/python/native/binding.h"
#include "engine/python/native/streams.h"

static bool is_named(const HuskParameter *parameter, const char *keyword)
{
    static const char *const synonyms[][2] = {
        {"self", "input"}, {"dim", "axis"},   {"keepdim", "keepdims"},
        {"dim0", "axis0"}, {"dim1", "axis1"}, {"split_size", "split_size_or_sections"}};

    for (size_t i = 0; i < sizeof synonyms / sizeof *synonyms; i++) {
        if (strcmp(parameter->name, synonyms[i][0]) == 0 && strcmp(keyword, synonyms[i][1]) == 0)
            return true;
    }
    return strcmp(parameter->name, keyword) == 0;
}

/* Keywords that many of PyTorch's functions take. Python deals with their other values. */
static bool changes_nothing(const char *keyword, PyObject *value)
{
    if (strcmp(keyword, "requires_grad") == 0 || strcmp(keyword, "inplace") == 0)
        return value == Py_False;
    return value == Py_None && (strcmp(keyword, "device") == 0 || strcmp(keyword, "dtype") == 0 ||
                                strcmp(keyword, "out") == 0);
}

static bool place_keywords(const HuskSignature *signature, PyObject *keywords, PyObject **given)
{
    Py_ssize_t position = 0;
    PyObject *key;
    PyObject *value;

    while (keywords && PyDict_Next(keywords, &position, &key, &value)) {
        const char *keyword = PyUnicode_AsUTF8AndSize(key, NULL);
        int i = 0;

        if (keyword && strcmp(keyword, "generator") == 0 && husk_py_use_generator(value))
            continue;
        while (keyword && i < signature->count && !is_named(&signature->parameters[i], keyword))
            i++;
        if (!keyword ||
            (i == signature->count ? !changes_nothing(keyword, value) : given[i] != NULL))
            return false;
        if (i < signature->count)
            given[i] = value;
    }
    return true;
}

/* Whether the items of the last positional parameter may be given one by one: x.view(2, 3). */
static bool takes_loose_items(const HuskSignature *signature)
{
    int last = signature->n_positional - 1;
    const HuskParameter *first = &signature->parameters[0];
    HuskType type = signature->parameters[last].type;

    if (type != HUSK_TYPE_INTS && type != HUSK_TYPE_DIMS && type != HUSK_TYPE_TENSORS)
        return false;
    return last == 0 ||
           (last == 1 && (first->type == HUSK_TYPE_TENSOR || first->type == HUSK_TYPE_TEXT));
}

/* A 0-d tensor serves as a number too, unless that would lose its gradient. */
static HuskTensor *scalar_of(PyObject *object)
{
    HuskTensor *tensor = husk_py_tensor(object);

    if (!tensor || tensor->ndim > 0 || tensor->node)
        return husk_py_number(object);

    HUSK_PY_OWNED *value = husk_py_item(tensor, "item");
    return value ? husk_py_number(value) : NULL;
}

static HuskTensor *convert_input(const HuskParameter *parameter, PyObject *object)
{
    if (object == Py_None)
        return parameter->optional ? husk_none() : NULL;
    if (parameter->type == HUSK_TYPE_SCALAR)
        return scalar_of(object);
    return parameter->type == HUSK_TYPE_TENSOR ? husk_py_tensor(object) : husk_py_operand(object);
}

static bool convert_ints(PyObject *object, HuskInts *ints)
{
    int64_t *single;

    if (PyTuple_Check(object) || PyList_Check(object))
        return husk_py_integers(object, ints);
    single = HUSK_SCRATCH(int64_t, 1);
    *ints = (HuskInts){single, 1};
    return single && husk_py_integer(object, single);
}

static bool convert_arg(const HuskParameter *parameter, PyObject *object, HuskArg *arg)
{
    const HuskTensor *number;

    *arg = (HuskArg){.absent = object == Py_None};
    if (arg->absent)
        return parameter->optional;
    switch (parameter->type) {
    case HUSK_TYPE_INTS:
    case HUSK_TYPE_DIMS:
        return convert_ints(object, &arg->ints);
    case HUSK_TYPE_FLOAT:
        number = scalar_of(object);
        arg->real = number ? husk_number_value(number) : 0;
        return number != NULL;
    case HUSK_TYPE_BOOL:
        arg->flag = object == Py_True;
        return PyBool_Check(object);
    case HUSK_TYPE_DTYPE:
        return husk_py_dtype(object, &arg->dtype);
    case HUSK_TYPE_TEXT:
        arg->text = PyUnicode_Check(object) ? PyUnicode_AsUTF8AndSize(object, NULL) : NULL;
        return arg->text != NULL;
    case HUSK_TYPE_INT:
        return husk_py_integer(object, &arg->integer);
    default:
        if (!husk_py_integer(object, &arg->integer))
            return false;
        arg->integer = husk_size_fix(arg->integer);
        return !husk_thread.failed;
    }
}

/* None leaves an axis whole. */
static bool convert_indices(PyObject *object, HuskTensors *indices)
{
    HuskTensor **items;

    if (!husk_py_parse_optional_tensors(object, indices)) {
        PyErr_Clear();
        return false;
    }
    items = HUSK_SCRATCH(HuskTensor *, indices->count);
    for (int i = 0; items && i < indices->count; i++)
        items[i] = indices->items[i] ? indices->items[i] : husk_none();
    indices->items = items;
    return items != NULL;
}

static bool append_list(HuskPyBinding *binding, PyObject *object)
{
    HuskCall *call = &binding->call;
    bool takes_indices = call->op == &husk_op_index || call->op == &husk_op_index_put;
    HuskTensors list;
    HuskTensor **in;

    if (!(takes_indices ? convert_indices : husk_py_tensors)(object, &list))
        return false;
    in = HUSK_SCRATCH(HuskTensor *, call->n_in + list.count);
    for (int i = 0; in && i < call->n_in + list.count; i++)
        in[i] = i < call->n_in ? call->in[i] : list.items[i - call->n_in];
    call->in = in;
    call->n_in += list.count;
    return in != NULL;
}

static bool convert(HuskPyBinding *binding, const HuskParameter *parameter, PyObject *object)
{
    if (parameter->type == HUSK_TYPE_TENSORS)
        return append_list(binding, object);
    if (!husk_is_input(parameter))
        return convert_arg(parameter, object, &binding->args[parameter->index]);
    binding->in[binding->call.n_in++] = convert_input(parameter, object);
    return binding->in[parameter->index] != NULL;
}

bool husk_py_bind(const HuskPyOverload *overload, PyObject *args, PyObject *keywords,
                  HuskPyBinding *binding)
{
    const HuskSignature *signature = &overload->entry->signature;
    int last = signature->n_positional - 1;
    Py_ssize_t count = PyTuple_Size(args);
    PyObject *given[HUSK_MAX_PARAMETERS] = {0};
    HUSK_PY_OWNED *loose = NULL;

    for (int i = 0; i < count && i <= last; i++)
        given[i] = PyTuple_GetItem(args, i);
    if (given[last] && takes_loose_items(signature) &&
        (count > last + 1 || husk_py_tensor(given[last])))
        given[last] = loose = PyTuple_GetSlice(args, last, count);
    if ((count > last + 1 && !loose) || !place_keywords(signature, keywords, given))
        return false;
    binding->call = (HuskCall){.op = overload->entry->op,
                               .signature = signature,
                               .in = binding->in,
                               .args = binding->args,
                               .in_place = overload->in_place ? overload->entry->in_place : NULL};
    for (int i = 0; i < signature->count; i++) {
        PyObject *object = given[i] ? given[i] : overload->defaults[i];

        if (!object || !convert(binding, &signature->parameters[i], object))
            return false;
    }
    return true;
}
