// libcu++'s spelling of the standard library.
#pragma once

namespace cuda {
namespace std {
using namespace ::std;

// Left undefined, because the host's tuple has its elements in the opposite order to the one that device code sees.
template <class... T> struct tuple;
}  // namespace std
}  // namespace cuda
