// What Thrust's CUDA back end brings with its common headers, and programs have come to rely on.
#pragma once

#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/sequence.h>
#include <thrust/swap.h>
#include <thrust/transform_reduce.h>

#include <iostream>
