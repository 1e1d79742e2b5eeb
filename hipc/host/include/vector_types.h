// dim3 and the vector types, from the text that device code sees.
#pragma once

#include "hipc_keywords.h"

#ifdef __cplusplus
#include "hipc_primitives.h"
#include "../../include/core/vectors.h"
#include "hipc_primitives_end.h"

#undef VECTOR_SUBSCRIPTS
#undef VECTOR_OPERATOR
#undef VECTOR_UNARY
#undef VECTOR_STEP
#undef VECTOR_ARITHMETIC
#undef VECTOR_TYPE
#undef VECTOR_CHAR
#undef VECTOR_OF_FOUR
#undef VECTORS
#undef WIDE_VECTORS
#undef EXTENDED_VECTOR
#undef VECTOR_COMPARISON
#undef VECTOR_OPERAND
#undef VECTOR_COMPARISONS
#else
#include "hipc_c_vectors.h"
#endif
