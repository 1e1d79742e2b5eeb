// PyTorch's headers of atomics add overloads that CUDA lacks, and that other programs define for themselves.
#pragma once

#include "torch.h"

using __hipc::torch_atomics::atomicAdd;
