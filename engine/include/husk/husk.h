/*
 * The husk engine: tensors, ops and function transforms that nest.
 *
 * Three rules hold throughout. Arguments are borrowed. A result belongs to the innermost scope
 * (scope.h). NULL or false means failure, and the first failure sticks until it is taken (error.h),
 * so calls may be nested and checked once.
 */
#pragma once

#include <husk/attention.h>
#include <husk/autograd.h>
#include <husk/call.h>
#include <husk/control.h>
#include <husk/custom.h>
#include <husk/debug.h>
#include <husk/error.h>
#include <husk/graph.h>
#include <husk/levels.h>
#include <husk/ops.h>
#include <husk/random.h>
#include <husk/scope.h>
#include <husk/tensor.h>
#include <husk/transforms.h>
