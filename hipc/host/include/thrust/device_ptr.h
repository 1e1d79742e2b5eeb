// Thrust's own header, and the exception that its CUDA back end would have declared on the way.
#pragma once

#include_next <thrust/device_ptr.h>
#include <thrust/system_error.h>
