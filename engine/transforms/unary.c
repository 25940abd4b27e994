/* The short forms of the transforms, for functions of one tensor. */
#include <husk/error.h>
#include <husk/transforms.h>

#include "engine/transforms/edge.h"

typedef bool (*Transform)(const HuskFunction *f, HuskTensors inputs, const HuskOptions *options,
                          HuskResult *result);

static bool call_unary(HuskTensors inputs, HuskReturn *result, void *context)
{
    const HuskUnary *f = context;

    if (!*f)
        husk_error_raise(HUSK_ERROR_VALUE, "NULL was given where a function is needed");
    return *f && husk_return_one(result, (*f)(inputs.items[0]));
}

static bool call_jacrev(HuskTensors inputs, HuskReturn *result, void *context)
{
    const HuskUnary *f = context;

    return husk_return_one(result, husk_jacrev(*f, inputs.items[0]));
}

static HuskTensor *derivative(Transform transform, HuskFunction f, HuskTensor *x)
{
    HuskResult result;

    return transform(&f, HUSK_TENSORS(x), NULL, &result) ? result.derivatives.items[0] : NULL;
}

HuskTensor *husk_vmap(HuskUnary f, HuskTensor *x)
{
    HuskFunction function = {.body = call_unary, .context = &f};
    HuskResult result;

    return husk_vmap_with(&function, HUSK_TENSORS(x), NULL, &result) ? result.values.items[0]
                                                                     : NULL;
}

HuskTensor *husk_jvp(HuskUnary f, HuskTensor *x, HuskTensor *tangent)
{
    HuskFunction function = {.body = call_unary, .context = &f};
    HuskResult result;

    if (!husk_jvp_with(&function, HUSK_TENSORS(x), HUSK_TENSORS(tangent), NULL, &result))
        return NULL;
    return result.derivatives.items[0];
}

HuskTensor *husk_grad(HuskUnary f, HuskTensor *x)
{
    return derivative(husk_grad_with, (HuskFunction){.body = call_unary, .context = &f}, x);
}

HuskTensor *husk_jacrev(HuskUnary f, HuskTensor *x)
{
    return derivative(husk_jacrev_with, (HuskFunction){.body = call_unary, .context = &f}, x);
}

HuskTensor *husk_jacfwd(HuskUnary f, HuskTensor *x)
{
    return derivative(husk_jacfwd_with, (HuskFunction){.body = call_unary, .context = &f}, x);
}

HuskTensor *husk_hessian(HuskUnary f, HuskTensor *x)
{
    return derivative(husk_jacfwd_with, (HuskFunction){.body = call_jacrev, .context = &f}, x);
}

HuskTensor *husk_functionalize(HuskUnary f, HuskTensor *x)
{
    HuskFunction function = {.body = call_unary, .context = &f};
    HuskResult result;

    return husk_functionalize_with(&function, HUSK_TENSORS(x), NULL, &result)
               ? result.values.items[0]
               : NULL;
}
