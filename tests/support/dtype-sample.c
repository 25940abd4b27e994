#include "tests/support/dtype-sample.h"

#include <math.h>

#include "tests/support/toy.h"

#define LIST(...) ((const int64_t[]){__VA_ARGS__})

/* The bits are PyTorch's. */
static const uint16_t bfloats[] = {0x3dcd, 0xc020, 0x4396, 0xba83, 0x7f80, 0xffff};
static const uint16_t halves[] = {0x2e66, 0xc100, 0x5cb0, 0x9419, 0x7c00, 0x7e00};
static const uint8_t quarters[] = {0x38, 0xfe, 0x7f};

static const float pairs[] = {3, 4, -5, 12, 0.1F, -1, -8, -6, 1, NAN, -INFINITY, 2};

static HuskId add(const char *dtype, int ndim, const int64_t *shape, HuskWriteMemory memory)
{
    HuskWriter *writer = toy_writer();
    HuskStorageMemo fresh = {0};
    HuskId call =
        husk_writer_begin(writer, &(HuskWriteEvent){.kind = HUSK_EVENT_CALL, .name = "to"});

    memory.memo = memory.memo ? memory.memo : &fresh;

    HuskId tensor =
        husk_writer_plain(writer, &(HuskWriteTensor){dtype, ndim, shape, call}, &memory);
    husk_writer_end(writer, &tensor, 1);
    return tensor;
}

/* A wrapper of level 1 whose batch is the first axis of @inner. */
static void add_batched(const char *dtype, HuskId inner, int64_t size)
{
    HuskWriter *writer = toy_writer();
    HuskId call =
        husk_writer_begin(writer, &(HuskWriteEvent){.kind = HUSK_EVENT_CALL, .name = "to"});
    HuskId tensor = husk_writer_wrapper(writer, &(HuskWriteTensor){dtype, 1, &size, call},
                                        &(HuskWriteWrapper){"batched", 1, 0, inner, 0});

    husk_writer_end(writer, &tensor, 1);
}

static HuskWriteMemory on_cpu(const void *bytes, int64_t length, const int64_t *strides)
{
    return (HuskWriteMemory){.device = "cpu", .strides = strides, .length = length, .bytes = bytes};
}

static HuskWriteMemory without_bytes(const char *device, const int64_t *strides)
{
    return (HuskWriteMemory){.device = device, .strides = strides};
}

void sample_dtypes(const char *path, HuskKeep keep)
{
    HuskWriteMemory shared = on_cpu(pairs, 6, LIST(3, 1));

    shared.memo = &(HuskStorageMemo){0};
    toy_start(path, keep, HUSK_WRITER_DEFAULT_BUDGET);
    add("bfloat16", 2, LIST(2, 3), on_cpu(bfloats, 6, LIST(3, 1)));
    add("float16", 2, LIST(2, 3), on_cpu(halves, 6, LIST(3, 1)));
    add("complex64", 2, LIST(2, 3), shared);
    add("complex64", 1, LIST(2), shared);
    add("complex32", 1, LIST(2), on_cpu(halves, 2, LIST(1)));
    add("complex128", 0, NULL, on_cpu((double[]){0.1 + 0.2, -1e300}, 1, NULL));
    add("float8_e4m3fn", 1, LIST(3), on_cpu(quarters, 3, LIST(1)));
    add("int8", 1, LIST(2), on_cpu((int8_t[]){INT8_MIN, INT8_MAX}, 2, LIST(1)));
    add("uint64", 1, LIST(2), on_cpu((uint64_t[]){1, UINT64_MAX, 0}, 3, LIST(1)));
    add("qint8", 1, LIST(2), on_cpu(quarters, 2, LIST(1)));
    add("float16", 2, LIST(2, 3), without_bytes("cuda:0", LIST(3, 1)));
    add("float32", 2, LIST(1000, 1000), without_bytes("cpu (sparse_coo)", NULL));
    add("float32", 3, LIST(2, HUSK_UNKNOWN_SIZE, 8), without_bytes("cpu (nested)", NULL));
    add("float32", 2, LIST(HUSK_UNKNOWN_SIZE, 0),
        without_bytes("fake", LIST(HUSK_UNKNOWN_SIZE, 1)));
    add("complex64", 1, LIST(2), without_bytes("cpu (conjugate view)", LIST(1)));
    add("complex64", 1, LIST(2), without_bytes("cpu (negated view)", NULL));
    add("float32", 1, LIST(2), without_bytes("cpu (opaque)", NULL));
    add("float32", 1, LIST(2), without_bytes("cpu (freed)", LIST(1)));
    add("float32", 1, LIST(2), without_bytes("meta", LIST(1)));

    HuskId ragged = add("float32", 2, LIST(HUSK_UNKNOWN_SIZE, HUSK_UNKNOWN_SIZE),
                        without_bytes("cpu (nested)", NULL));
    add_batched("float32", ragged, 4);
    add_batched("bfloat16", SAMPLE_BFLOAT16, HUSK_UNKNOWN_SIZE);
    toy_finish();
}
