// The stubs tell which instances exist, even where nothing could follow the host code.
#include <algorithm>
#include <tuple>
#include <variant>
#include <vector>

#include "check.h"

enum class Colour : char { red, green };
namespace {
struct Unnamed { int value = 5; };
}
__device__ int negated(int x) { return -x; }

template <class T> __global__ void size_of(int *out, T) { *out = sizeof(T); }
template <> __global__ void size_of(int *out, char) { *out = -1; }
template <int N> static __global__ void number(int *out) { *out = N; }
template <Colour C, bool B, char K> __global__ void values(int *out) { *out = int(C) + 2 * B + K; }
template <class... T> __global__ void total(int *out, T... values) { *out = (0 + ... + values); }
template <class T> __global__ void member(int *out, T object) { *out = object.value; }
template <class T> __global__ void member(int *out, T object, int more) { *out = object.value + more; }
template <int (*F)(int)> __global__ void apply(int *out) { *out = F(3); }
template <class Tuple> __global__ void digits(int *out, Tuple t) { *out = std::get<0>(t) * 10 + std::get<1>(t); }
template <class T, typename std::enable_if<(sizeof(T) > 4), int>::type = 0> __global__ void wide(int *out) { *out = 1; }

int main() {
    int *out = on_device<int>();
    std::visit([&](auto each) { size_of<<<1, 1>>>(out, each); }, std::variant<char, short, double>(2.0));
    CHECK(fetch(out) == 8);
    size_of<<<1, 1>>>(out, 'c');
    CHECK(fetch(out) == -1);
    size_of<<<1, 1>>>(out, std::vector<float4>(1).front());
    CHECK(fetch(out) == 16);

    number<1><<<1, 1>>>(out);
    CHECK(fetch(out) == 1);
    number<(-8 >> 1)><<<1, 1>>>(out);
    CHECK(fetch(out) == -4);
    values<Colour::green, true, 'a'><<<1, 1>>>(out);
    CHECK(fetch(out) == 100);
    total<<<1, 1>>>(out, 1, 2L, char(3));
    CHECK(fetch(out) == 6);
    total<<<1, 1>>>(out);
    CHECK(fetch(out) == 0);
    apply<negated><<<1, 1>>>(out);
    CHECK(fetch(out) == -3);
    digits<<<1, 1>>>(out, std::tuple<char, long>(4, 2));
    CHECK(fetch(out) == 42);
#ifndef __clang__  // whose symbol for it is too new for libstdc++ 12 to demangle
    wide<double><<<1, 1>>>(out);
    CHECK(fetch(out) == 1);
#endif

    struct Local { int value = 9; };
    member<<<1, 1>>>(out, Local());
    CHECK(fetch(out) == 9);
    member<<<1, 1>>>(out, Unnamed(), 1);
    CHECK(fetch(out) == 6);
    puts("passed");
}
